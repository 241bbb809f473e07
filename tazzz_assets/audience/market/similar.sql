-- name: similar
-- In each year the nearest cars lie on either side of one point in the index, so the probes miss none.
SELECT near.id, abs(near.year - anchor.year) * %(km_per_year)s::bigint
                + coalesce(abs(near.mileage_km - anchor.mileage_km), %(unknown_mileage_km)s) AS sort_key
FROM (
    SELECT id, model_key_v1(make, model) AS model_key, is_synthetic,
           coalesce(mileage_km, 0)::bigint AS mileage_km,
           coalesce(year, model_year, (
               SELECT max(coalesce(year, model_year)) FROM parsed_cars
               WHERE status = 'active' AND model_key_v1(make, model) = model_key_v1(car.make, car.model)
                 AND is_synthetic = car.is_synthetic
           ))::integer AS year
    FROM parsed_cars AS car WHERE id = %(car_id)s AND {is_visible} LIMIT 1
) AS anchor
CROSS JOIN LATERAL (
    SELECT anchor.year + years AS year FROM generate_series(-%(max_years)s::integer, %(max_years)s) AS years
) AS probed
CROSS JOIN LATERAL (
    (SELECT {same_model} AND mileage_km >= anchor.mileage_km ORDER BY mileage_km, id LIMIT %(limit)s)
    UNION ALL
    (SELECT {same_model} AND mileage_km < anchor.mileage_km ORDER BY mileage_km DESC, id DESC LIMIT %(limit)s)
    UNION ALL
    (SELECT {same_model} AND mileage_km IS NULL ORDER BY mileage_km, id LIMIT %(limit)s)
) AS near
ORDER BY sort_key, near.id
LIMIT %(limit)s

-- name: same_model
id, coalesce(year, model_year) AS year, mileage_km FROM parsed_cars
WHERE status = 'active' AND model_key_v1(make, model) = anchor.model_key
  AND is_synthetic = anchor.is_synthetic AND coalesce(year, model_year) = probed.year AND id <> anchor.id
