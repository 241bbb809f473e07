-- name: sample
-- Neighbours are often trims of one series, so the sample is scattered; and it is the same each time.
SELECT id FROM car_configurations ORDER BY hashint8(config_car_id), id LIMIT %s

-- name: nth_row
SELECT FROM car_configurations OFFSET %s - 1 LIMIT 1

-- name: without_dictionary
SELECT count(*) FROM car_configurations WHERE slim_whitelist IS NOT NULL AND slim_dictionary IS NULL
