-- name: live_car_configurations
-- pg_column_size reads no TOAST. The constant covers a row's header, its small columns and its index entries.
SELECT coalesce(sum(
    250::bigint + coalesce(pg_column_size(slim_zstd), 0)
    + coalesce(pg_column_size(config_json), 0) + coalesce(pg_column_size(properties_json), 0)
    + coalesce(pg_column_size(config_json_ru), 0) + coalesce(pg_column_size(properties_json_ru), 0)
), 0)
FROM car_configurations

-- name: live_configuration_archive
SELECT coalesce(sum(200 + octet_length(texts_zstd)), 0) FROM configuration_archive

-- name: max_wal_bytes
SELECT pg_size_bytes(current_setting('max_wal_size'))

-- name: next_transaction
SELECT pg_snapshot_xmax(pg_current_snapshot())::text

-- name: blockers
-- A writer in any database holds back this one's snapshots too.
SELECT pid FROM pg_stat_activity AS other
WHERE pid <> pg_backend_pid() AND backend_type IS DISTINCT FROM 'autovacuum worker' AND (
    age(backend_xid) > age(%(horizon)s::xid8::xid)
    OR datname = current_database() AND (
        age(backend_xmin) > age(%(horizon)s::xid8::xid)
        OR coalesce(xact_start, '-infinity') < now() - interval '1 second'
        AND EXISTS (SELECT FROM pg_locks WHERE pid = other.pid AND relation = %(table)s::regclass)
    )
)
ORDER BY pid

-- name: set_timeouts
SELECT set_config('lock_timeout', %s, false), set_config('statement_timeout', %s, false)
