-- name: mispriced
SELECT id
FROM parsed_cars AS car
WHERE (%(ids)s::bigint[] IS NULL OR id = ANY(%(ids)s))
  AND (%(after_id)s::bigint IS NULL OR id > %(after_id)s)
  AND coalesce(price_kind, 'sale') = 'sale' AND price_amount > 0
  AND CASE WHEN price_currency = 'RUB' THEN price_rub IS NULL ELSE (
      SELECT car.price_rub IS NULL OR car.rate_rub IS NULL OR abs(car.rate_rub - rate) > rate * %(max_drift)s
      FROM unnest(%(currencies)s::text[], %(rates)s::numeric[]) AS in_force (currency, rate)
      WHERE currency = car.price_currency
  ) END
ORDER BY id
LIMIT %(limit)s
