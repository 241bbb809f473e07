-- name: today
SELECT moscow_today()

-- name: in_force
-- The bank publishes tomorrow's rates in the afternoon.
SELECT DISTINCT ON (currency) currency, rub_per_unit, effective_on
FROM exchange_rates
WHERE effective_on <= moscow_today()
ORDER BY currency DESC, effective_on DESC

-- name: store
INSERT INTO exchange_rates (currency, effective_on, rub_per_unit)
SELECT currency, %(effective_on)s, rate
FROM unnest(%(currencies)s::text[], %(rates)s::numeric[]) AS given (currency, rate)
ON CONFLICT (currency, effective_on) DO UPDATE SET rub_per_unit = excluded.rub_per_unit
WHERE exchange_rates.rub_per_unit <> excluded.rub_per_unit
