-- name: sample
-- Neighbours are often trims of one series, so the sample is scattered; and it is the same each time.
SELECT id FROM car_configurations ORDER BY hashint8(config_car_id), id LIMIT %s
