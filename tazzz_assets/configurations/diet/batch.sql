-- name: cars
SELECT id, to_json(car)::text FROM parsed_cars AS car
WHERE config_car_id = %(config_car_id)s AND {source_of_car} = %(source)s
