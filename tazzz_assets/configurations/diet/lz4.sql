-- name: has_lz4
SELECT FROM pg_settings WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)

-- name: create_copy
CREATE TEMPORARY TABLE configuration_copy (
    id bigint,
    config_json text COMPRESSION {method},
    properties_json text COMPRESSION {method},
    config_json_ru text COMPRESSION {method},
    properties_json_ru text COMPRESSION {method}
)

-- name: fill_copy
-- A value that is only copied keeps its old compression, also under VACUUM FULL; `|| ''` makes a new one.
INSERT INTO configuration_copy
SELECT id, config_json || '', properties_json || '', config_json_ru || '', properties_json_ru || ''
FROM car_configurations WHERE id = ANY(%s::bigint[])

-- name: sizes
SELECT count(*) AS sheets, coalesce(sum(
    coalesce(pg_column_size(config_json), 0) + coalesce(pg_column_size(properties_json), 0)
    + coalesce(pg_column_size(config_json_ru), 0) + coalesce(pg_column_size(properties_json_ru), 0)
), 0) AS stored_bytes
FROM {table} WHERE id = ANY(%s::bigint[])

-- name: next_ids
SELECT id FROM car_configurations
WHERE id > %(after_id)s AND %(method)s <> ANY(ARRAY[
    pg_column_compression(config_json), pg_column_compression(properties_json),
    pg_column_compression(config_json_ru), pg_column_compression(properties_json_ru)
])
ORDER BY id LIMIT %(limit)s

-- name: rewrite
UPDATE car_configurations
SET (config_json, properties_json, config_json_ru, properties_json_ru)
    = (config_json || '', properties_json || '', config_json_ru || '', properties_json_ru || '')
WHERE id = ANY(%s::bigint[])
