-- name: price_history
SELECT json_agg(json_build_array(noted_at AT TIME ZONE 'UTC', price_amount::text, price_currency) ORDER BY id)::text
FROM (
    (SELECT * FROM price_history WHERE car_id = picked.id ORDER BY id LIMIT 1)
    UNION
    (SELECT * FROM price_history WHERE car_id = picked.id ORDER BY id DESC LIMIT {max_prices} - 1)
) AS first_and_latest

-- name: comparison
-- The difference is rounded as market_verdict_v1 rounds it.
SELECT to_json(found)::text FROM (
    SELECT CASE WHEN car.platform = ANY(platforms) THEN car.platform ELSE platforms[1] END AS platform, cars_count,
           round(median / quartile_factor)::numeric AS lower_quartile_rub, median::numeric AS median_rub,
           round(median * quartile_factor)::numeric AS upper_quartile_rub, estimate.mileage_km AS median_mileage_km,
           (round(1000 * (car.price / median)) - 1000) / 10 AS difference_pct,
           car.price - median::numeric AS difference_rub
    FROM (
        SELECT market_key_v1({family_key}, {country}, is_synthetic, {year}) AS key,
               {price} AS price, platform, mileage_km, {power} AS power_hp
        FROM parsed_cars WHERE id = picked.id AND is_unsound IS NULL
    ) AS car
    JOIN market_estimates AS estimate ON market_key = key
    CROSS JOIN market_price_v1(estimate, car.mileage_km, car.power_hp, car.platform) AS median
    WHERE car.price > 0
) AS found

-- name: same_vin
-- Sellers hide a VIN behind a run of one character, as in KMHXXXXXXXXXXXXXX, and fill the field with digits.
-- The inner limit bounds the work for a filler that passes these tests.
SELECT json_agg(found ORDER BY id)::text FROM (
    SELECT other.*
    FROM parsed_cars AS car
    CROSS JOIN LATERAL (
        SELECT id, platform, is_synthetic, price_rub, landed_price_rub, mileage_km, price_currency,
               CASE WHEN has_public_price(status, price_kind, price_amount, price_currency)
                    THEN price_amount::text END AS price_amount
        FROM parsed_cars WHERE status = 'active' AND vin = car.vin ORDER BY id DESC LIMIT 100
    ) AS other
    WHERE car.id = picked.id
      AND car.vin ~ '^[A-HJ-NPR-Z0-9]{{17}}$' AND car.vin ~ '[A-Z]' AND right(car.vin, 6) <> repeat(right(car.vin, 1), 6)
      AND other.platform <> car.platform AND other.is_synthetic = car.is_synthetic
    ORDER BY other.id DESC
    LIMIT {max_same_vin}
) AS found
