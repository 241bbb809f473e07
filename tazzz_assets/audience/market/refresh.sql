-- name: clear_prices
-- TRUNCATE would make readers wait.
DELETE FROM market_prices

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
