-- name: counts
SELECT count(*) AS rows, count(slim_whitelist) AS slim_rows,
    count(*) FILTER (WHERE num_nonnulls(config_json, properties_json, config_json_ru, properties_json_ru) > 0) AS text_rows,
    count(*) FILTER (WHERE NOT array_remove(originals, NULL) <@ ARRAY(
        SELECT digest FROM configuration_archive AS entry
        WHERE (entry.config_car_id, entry.source) = (sheet.config_car_id, sheet.source)
    )) AS slim_rows_without_archive
FROM car_configurations AS sheet

-- name: sizes
SELECT (
        SELECT sum(pg_total_relation_size(to_regclass(name)))::bigint
        FROM unnest(ARRAY[
            'car_configurations', 'configuration_dictionaries', 'configuration_keys', 'configuration_figures'
        ]) AS name
    ) AS total_bytes,
    pg_total_relation_size('configuration_dictionaries') AS dictionary_bytes,
    CASE WHEN EXISTS (SELECT FROM configuration_archive) THEN pg_total_relation_size('configuration_archive') ELSE 0 END AS archive_bytes,
    pg_database_size(current_database()) AS database_bytes

-- name: before
SELECT step, total_bytes, database_bytes FROM configuration_sizes ORDER BY measured_at

-- name: blocks
SELECT coalesce(heap_blks_hit + idx_blks_hit + toast_blks_hit + tidx_blks_hit, 0) AS hit,
    coalesce(heap_blks_read + idx_blks_read + toast_blks_read + tidx_blks_read, 0) AS read,
    heap_blks_hit AS heap_hit, heap_blks_read AS heap_read,
    coalesce(toast_blks_hit, 0) AS toast_hit, coalesce(toast_blks_read, 0) AS toast_read
FROM pg_statio_user_tables WHERE relid = 'car_configurations'::regclass

-- name: record
-- A step that resumes finds no more text than it began with, and keeps its first measurement.
INSERT INTO configuration_sizes AS old (step, text_rows, total_bytes, database_bytes) VALUES (%s, %s, %s, %s)
ON CONFLICT (step) DO UPDATE
SET (measured_at, text_rows, total_bytes, database_bytes)
    = (now(), excluded.text_rows, excluded.total_bytes, excluded.database_bytes)
WHERE excluded.text_rows > old.text_rows

-- name: forget
DELETE FROM configuration_sizes WHERE step = %s

-- name: next_ids
SELECT id FROM car_configurations
WHERE id > %(after_id)s AND coalesce(id = ANY(%(only_ids)s::bigint[]), true)
ORDER BY id LIMIT %(limit)s
