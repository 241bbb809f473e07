-- name: cars
SELECT id, platform, make, model, fuel, body_class, {numbers}
FROM parsed_cars
WHERE id = ANY(%(ids)s::bigint[]) AND status = 'active'
ORDER BY id
