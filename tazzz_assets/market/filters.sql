-- name: count
-- The inner pass does the least it can for each car; names are folded on its far fewer rows.
WITH kinds AS (
    SELECT make, model, platform, fuel, body_class, count(*) AS cars_count, {ends}
    FROM (
        SELECT make, model, platform, fuel, body_class, year, price_rub, landed_price_rub, mileage_km,
               coalesce(power_hp, estimated_power_hp) AS power_hp
        FROM parsed_cars WHERE status = 'active'
    ) AS car
    GROUP BY make, model, platform, fuel, body_class
), counts AS (
    SELECT CASE WHEN grouping(platform) = 0 THEN 'platform' WHEN grouping(fuel) = 0 THEN 'fuel'
                WHEN grouping(body_class) = 0 THEN 'body_class' WHEN grouping(lower(model)) = 0 THEN 'model'
                ELSE 'make' END AS filter,
           lower(make) AS make_key,
           CASE WHEN grouping(lower(model)) = 0 THEN (array_agg(model ORDER BY cars_count DESC, model))[1]
                WHEN grouping(lower(make)) = 0 THEN (array_agg(make ORDER BY cars_count DESC, make))[1]
                ELSE coalesce(platform, fuel, body_class) END AS value,
           sum(cars_count) AS cars_count
    FROM kinds
    GROUP BY GROUPING SETS (platform, fuel, body_class, lower(make), (lower(make), lower(model)))
)
SELECT coalesce(sum(cars_count), 0)::bigint, json_build_object({ranges}), (
    SELECT coalesce(json_agg(json_build_array(filter, make_key, value, cars_count) ORDER BY cars_count DESC, value), '[]')
    FROM counts WHERE value IS NOT NULL
)
FROM kinds
