-- name: clear_prices
-- TRUNCATE would make readers wait.
DELETE FROM market_prices;
DELETE FROM market_estimates

-- name: markets
-- The bounds keep figures typed by hand from overflowing the fit.
SELECT min(coalesce(model_family, make || ' ' || model) COLLATE "C") AS model_family, country, is_synthetic,
       array_agg(platform) AS platforms, array_agg(coalesce(year, model_year)) AS years,
       array_agg(mileage_km) AS mileages_km, array_agg(coalesce(power_hp, estimated_power_hp)) AS powers_hp,
       array_agg(price_rub) AS prices_rub
FROM (SELECT *, {family_key} AS family_key FROM parsed_cars) AS car
WHERE status = 'active' AND family_key IS NOT NULL AND price_rub BETWEEN 1 AND 1000000000000000
  AND coalesce(year, model_year) BETWEEN 1900 AND 2100 AND NOT {has_odd_mileage} AND country IS DISTINCT FROM ''
  AND is_unsound IS NULL
GROUP BY family_key, is_synthetic, country

-- name: store_estimates
COPY market_estimates (
    model_family, country, is_synthetic, platforms, year, cars_count, price_rub, mileage_km, power_hp,
    mileage_slope, power_slope, quartile_factor, platform_factors
) FROM STDIN

-- name: store_prices
INSERT INTO market_prices (
    make, model, year, platform, country, is_synthetic, cars_count,
    lower_quartile_rub, median_rub, upper_quartile_rub, median_mileage_km
)
SELECT make, model, year, platform, country, is_synthetic, cars_count,
       quartiles[1], quartiles[2], quartiles[3], median_mileage_km
FROM (
    SELECT min(make COLLATE "C") AS make, min(model COLLATE "C") AS model, year, platform, country, is_synthetic,
           count(*) AS cars_count,
           percentile_cont(ARRAY[0.25, 0.5, 0.75]) WITHIN GROUP (ORDER BY price_rub) AS quartiles,
           percentile_cont(0.5) WITHIN GROUP (ORDER BY mileage_km) AS median_mileage_km
    FROM parsed_cars AS car
    -- The upper bound keeps a figure typed by hand from overflowing the median.
    WHERE status = 'active' AND price_rub BETWEEN 1 AND 1000000000000000
      AND make IS NOT NULL AND model IS NOT NULL AND year IS NOT NULL
      AND {family_key} IS NOT NULL AND is_unsound IS NULL AND NOT {is_suspicious}
    GROUP BY model_key_v1(car.make, car.model), is_synthetic, year, platform, country
) AS groups

-- name: preview_prices
SELECT * FROM market_prices ORDER BY is_synthetic, cars_count DESC, make, model, year, platform LIMIT %(limit)s

-- name: count_changes
-- Unlike the sequence of revisions, this moves only at a commit, and for a deletion too.
SELECT (SELECT max(position) FROM car_changes) + (SELECT count(*) FROM unnumbered_changes)

-- name: lock
SELECT pg_advisory_xact_lock(hashtextextended('market:' || %(asset)s, 0))

-- name: record
INSERT INTO market_refreshes (asset, refreshed_at, active_cars, changes_count, marks_state)
SELECT %(asset)s, now(), count(*), %(changes_count)s, %(marks_state)s FROM parsed_cars WHERE status = 'active'
ON CONFLICT (asset) DO UPDATE
SET (refreshed_at, active_cars, changes_count, marks_state)
  = (excluded.refreshed_at, excluded.active_cars, excluded.changes_count, excluded.marks_state)

-- name: last
SELECT date_part('epoch', now() - refreshed_at) AS age_seconds, active_cars, changes_count, marks_state
FROM market_refreshes WHERE asset = %(asset)s

-- name: has_active_cars
SELECT EXISTS (SELECT FROM parsed_cars WHERE status = 'active')
