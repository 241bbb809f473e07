-- name: sample
-- Picks the commonest model, and a car in the middle of its prices.
WITH commonest AS (
    SELECT make, model FROM parsed_cars WHERE status = 'active' AND make IS NOT NULL
    GROUP BY make, model ORDER BY count(*) DESC, make, model LIMIT 1
), prices AS (
    SELECT id, price_rub, ntile(2) OVER (ORDER BY price_rub, id) AS half
    FROM parsed_cars AS car, commonest
    WHERE status = 'active' AND car.make = commonest.make AND car.model IS NOT DISTINCT FROM commonest.model
)
SELECT make, coalesce(model, make) AS words, id, coalesce(price_rub, 0)::bigint AS price_rub
FROM commonest, prices WHERE half = 1 ORDER BY prices.price_rub DESC NULLS LAST, id LIMIT 1

-- name: middle_of_list
SELECT first_seen_at, id FROM parsed_cars WHERE status = 'active'
ORDER BY first_seen_at DESC NULLS LAST, ~id DESC
OFFSET (SELECT count(*) / 2 FROM parsed_cars WHERE status = 'active') LIMIT 1

-- name: circumstances
SELECT (SELECT count(*) FROM parsed_cars) AS cars, json_object_agg(name, current_setting(name)) AS settings
FROM unnest(ARRAY[
    'server_version', 'random_page_cost', 'seq_page_cost', 'effective_io_concurrency',
    'effective_cache_size', 'shared_buffers', 'work_mem', 'jit'
]) AS name
