-- name: price_history
SELECT json_agg(json_build_array(noted_at AT TIME ZONE 'UTC', price_amount::text, price_currency) ORDER BY id)::text
FROM (
    (SELECT * FROM price_history WHERE car_id = picked.id ORDER BY id LIMIT 1)
    UNION
    (SELECT * FROM price_history WHERE car_id = picked.id ORDER BY id DESC LIMIT {max_prices} - 1)
) AS first_and_latest

-- name: market_price
-- Another platform stands in only within the car's country, where a seller's price buys the same thing.
SELECT to_json(found)::text FROM (
    SELECT market.platform, cars_count, lower_quartile_rub, median_rub, upper_quartile_rub, median_mileage_km,
           round(100.0 * car.price_rub / median_rub - 100, 1) AS difference_pct
    FROM parsed_cars AS car
    JOIN market_prices AS market
      ON model_key_v1(market.make, market.model) = model_key_v1(car.make, car.model)
     AND market.year = car.year AND market.is_synthetic = car.is_synthetic
     AND market.country IS NOT DISTINCT FROM car.country
     AND (market.platform = car.platform OR car.country IS NOT NULL)
    WHERE car.id = picked.id AND car.price_rub > 0 AND cars_count >= {min_comparable_cars}
    ORDER BY market.platform = car.platform DESC, cars_count DESC, market.platform
    LIMIT 1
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
