-- name: read
SELECT costs_korea_krw, costs_china_cny, costs_elsewhere_eur, local_services_rub, commission_rub FROM market_costs

-- name: store
INSERT INTO market_costs (costs_korea_krw, costs_china_cny, costs_elsewhere_eur, local_services_rub, commission_rub)
VALUES (%(costs_korea_krw)s, %(costs_china_cny)s, %(costs_elsewhere_eur)s, %(local_services_rub)s, %(commission_rub)s)
ON CONFLICT (is_only_row) DO UPDATE
SET (costs_korea_krw, costs_china_cny, costs_elsewhere_eur, local_services_rub, commission_rub) = (
    excluded.costs_korea_krw, excluded.costs_china_cny, excluded.costs_elsewhere_eur,
    excluded.local_services_rub, excluded.commission_rub
)
WHERE market_costs <> excluded
