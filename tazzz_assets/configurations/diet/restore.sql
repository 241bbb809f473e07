-- name: next_ids
SELECT id FROM car_configurations WHERE id > %(after_id)s AND slim_whitelist IS NOT NULL ORDER BY id LIMIT %(limit)s

-- name: sample
SELECT id, count(*) OVER () AS slim_rows FROM car_configurations WHERE slim_whitelist IS NOT NULL ORDER BY hashint8(id) LIMIT %s

-- name: lock
-- Rows are locked in the order in which an import locks them.
SELECT id FROM car_configurations WHERE id = ANY(%s::bigint[]) AND slim_whitelist IS NOT NULL
ORDER BY config_car_id, source FOR NO KEY UPDATE
