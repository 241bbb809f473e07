-- name: evidence
-- Adverts that agree in all of this and in mileage are one car. DISTINCT in the inner aggregate would
-- sort the whole table, where this hashes it.
SELECT {facts}, (SELECT count(DISTINCT km) FROM unnest(mileages) AS km) AS cars
FROM (
    SELECT {facts}, array_agg(coalesce(mileage_km, 0)) AS mileages
    FROM parsed_cars
    WHERE power_hp > 0 AND model IS NOT NULL
    GROUP BY {facts}
) AS kinds
ORDER BY is_synthetic, cars DESC, {facts}
LIMIT %(limit)s

-- name: digest
SELECT coalesce(sum(hashtextextended(ROW({facts})::text, 0)), 0)::text
FROM parsed_cars
WHERE power_hp > 0 AND model IS NOT NULL

-- name: progress
SELECT
    (SELECT swept_inputs FROM enrichers WHERE name = %(name)s) AS swept_inputs,
    (SELECT extract(epoch FROM finished_at)::float8 FROM enrichers WHERE name = %(name)s) AS finished_seconds,
    extract(epoch FROM clock_timestamp())::float8 AS epoch_seconds,
    (SELECT last_value FROM car_revisions) AS rev,
    (SELECT coalesce(max(id), 0) FROM parsed_cars) AS cars
