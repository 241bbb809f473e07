-- The default market costs are now a typical importer's. A database that holds the earlier defaults takes its
-- costs from the settings again, as a new one does. One with an operator's own figures keeps them.
DELETE FROM market_costs
WHERE (costs_korea_krw, costs_china_cny, costs_elsewhere_eur, local_services_rub, commission_rub)
    = (1300000, 12000, 2500, 75000, 0);
