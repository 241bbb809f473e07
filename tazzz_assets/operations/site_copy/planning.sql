-- name: last_given
SELECT coalesce(pg_sequence_last_value(pg_get_serial_sequence('parsed_cars', 'id')), 0)

-- name: move_sequence
SELECT setval(sequence, greatest(%(id)s::bigint, pg_sequence_last_value(sequence)))
FROM (SELECT pg_get_serial_sequence('parsed_cars', 'id')::regclass AS sequence) AS own

-- name: count_uncopied
-- These cars came by another way, and have ids in the site's range.
SELECT count(*) FROM parsed_cars
WHERE id <= %(id)s::bigint AND NOT EXISTS (SELECT FROM site_copy_cars WHERE car_id = id)
