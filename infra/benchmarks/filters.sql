-- name: by_frequency
SELECT {value} FROM parsed_cars WHERE status = 'active' AND {value} IS NOT NULL GROUP BY 1 ORDER BY count(*) DESC, 1

-- name: quantiles
SELECT percentile_disc(ARRAY[0, 0.001, 0.5, 0.999, 1]) WITHIN GROUP (ORDER BY {value})
FROM parsed_cars WHERE status = 'active'

-- name: makes_by_price
SELECT make FROM parsed_cars WHERE status = 'active' AND make IS NOT NULL AND price_rub IS NOT NULL
GROUP BY make ORDER BY avg(price_rub), make
