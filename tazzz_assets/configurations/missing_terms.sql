-- name: most_used
SELECT config_car_id, source, coalesce(cars, 0) AS cars
FROM car_configurations
LEFT JOIN (
    SELECT config_car_id, {source_of_car} AS source, count(*) AS cars
    FROM parsed_cars WHERE config_car_id IS NOT NULL GROUP BY 1, 2
) AS used USING (config_car_id, source)
ORDER BY 3 DESC, hashint8(config_car_id), source
LIMIT %s
