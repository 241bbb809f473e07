-- name: by_id
-- 'dongchedi' sorts after 'autohome', and comes first.
SELECT config_car_id, source FROM car_configurations
WHERE config_car_id = %(config_car_id)s AND source = ANY(%(sources)s::text[])
ORDER BY source DESC
LIMIT 1

-- name: of_car
SELECT config_car_id, {source} AS source FROM parsed_cars WHERE id = (SELECT id FROM ({car}) AS visible)

-- name: with_glossary_state
SELECT found.*, state.version, state.stamp FROM ({sheets}) AS found, glossary_state AS state
