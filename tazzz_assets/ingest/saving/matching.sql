-- name: others_by_id
SELECT place, found.*
FROM unnest(%(indexes)s::integer[], %(platforms)s::text[], %(source_ids)s::text[])
    AS given (place, platform, source_id),
LATERAL (
    SELECT id, source_name, vin, make_original, model_original FROM parsed_cars
    WHERE (platform, source_id) = (given.platform, given.source_id) AND source_name IS NOT NULL
    OFFSET 0
) AS found

-- name: others_by_row
SELECT given.platform, given.priceless_id, found.id, found.source_name
FROM unnest(%(platforms)s::text[], %(source_ids)s::text[]) AS given (platform, priceless_id),
LATERAL (
    SELECT car.id, car.source_name
    FROM raw_payloads AS payload,
    LATERAL (SELECT id, platform, source_name FROM parsed_cars WHERE id = payload.car_id OFFSET 0) AS car
    WHERE payload.priceless_id = given.priceless_id AND car.platform = given.platform AND car.source_name IS NOT NULL
    LIMIT 1
) AS found
