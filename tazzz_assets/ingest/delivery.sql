-- name: city_keys
SELECT city, city_key_v1(city) AS key FROM unnest(%(cities)s::text[]) AS city

-- name: store
INSERT INTO delivery_prices (city, carrier, price_rub)
SELECT * FROM unnest(%(city)s::text[], %(carrier)s::text[], %(price_rub)s::integer[])
ON CONFLICT (city_key, carrier) DO UPDATE SET price_rub = excluded.price_rub
WHERE delivery_prices.price_rub <> excluded.price_rub
RETURNING xmax = 0
