-- name: copy_sheets
INSERT INTO {table} (config_car_id, {columns})
SELECT copy_id, {columns}
FROM generate_series(%(distinct)s::bigint + 1, %(rows)s::bigint) AS copy_id
JOIN {table} ON config_car_id = (copy_id - 1) %% %(distinct)s + 1

-- name: largest_tables
SELECT relname, pg_total_relation_size(relid) FROM pg_stat_user_tables ORDER BY 2 DESC LIMIT %(limit)s
