-- name: next_ids
SELECT id FROM car_configurations
WHERE id > %(after_id)s AND coalesce(id = ANY(%(only_ids)s::bigint[]), true)
ORDER BY id LIMIT %(limit)s
