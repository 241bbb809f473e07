-- name: read_market_costs
SELECT costs_korea_krw, costs_china_cny, costs_elsewhere_eur, local_services_rub, commission_rub FROM market_costs

-- name: store_market_costs
INSERT INTO market_costs (costs_korea_krw, costs_china_cny, costs_elsewhere_eur, local_services_rub, commission_rub)
VALUES (%(costs_korea_krw)s, %(costs_china_cny)s, %(costs_elsewhere_eur)s, %(local_services_rub)s, %(commission_rub)s)
ON CONFLICT (is_only_row) DO UPDATE
SET (costs_korea_krw, costs_china_cny, costs_elsewhere_eur, local_services_rub, commission_rub) = (
    excluded.costs_korea_krw, excluded.costs_china_cny, excluded.costs_elsewhere_eur,
    excluded.local_services_rub, excluded.commission_rub
)
WHERE market_costs <> excluded

-- name: today
SELECT moscow_today()

-- name: in_force
-- The bank publishes tomorrow's rates in the afternoon.
SELECT DISTINCT ON (currency) currency, rub_per_unit, effective_on
FROM exchange_rates
WHERE effective_on <= moscow_today()
ORDER BY currency DESC, effective_on DESC

-- name: store_rates
INSERT INTO exchange_rates (currency, effective_on, rub_per_unit)
SELECT currency, %(effective_on)s, rate
FROM unnest(%(currencies)s::text[], %(rates)s::numeric[]) AS given (currency, rate)
ON CONFLICT (currency, effective_on) DO UPDATE SET rub_per_unit = excluded.rub_per_unit
WHERE exchange_rates.rub_per_unit <> excluded.rub_per_unit
