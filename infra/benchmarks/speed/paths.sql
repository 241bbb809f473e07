-- name: cars
SELECT id, platform, make, model, fuel, body_class, year, mileage_km, price_rub, landed_price_rub, first_seen_at
FROM parsed_cars
WHERE id = ANY(%(ids)s::bigint[]) AND status = 'active'
ORDER BY id
