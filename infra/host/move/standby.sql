-- name: obstacle
SELECT CASE
    WHEN pg_is_in_recovery() THEN 'it is a standby'
    WHEN current_setting('wal_level') = 'minimal' THEN 'its wal_level is minimal'
    WHEN current_setting('hot_standby') = 'off' THEN 'its hot_standby is off'
    WHEN current_setting('primary_conninfo') || current_setting('restore_command') <> ''
        THEN 'its primary_conninfo or restore_command is set'
    -- Ours hold only the last seconds' requests.
    WHEN EXISTS (
        SELECT FROM pg_class
        WHERE relpersistence = 'u' AND relkind = 'r' AND relname NOT IN ('rate_limits', 'proxy_slots')
    ) THEN 'it has unlogged tables, which the move would empty; drop them or SET LOGGED'
    ELSE ''
END

-- name: is_read_only
SELECT pg_is_in_recovery()::text

-- name: promote
SELECT pg_promote(true, 600)::text

-- name: counting_statement
-- A standby cannot read unlogged tables.
SELECT format('SELECT json_build_object(''the server'', (pg_control_system()).system_identifier::text, '
              '''the WAL position'', pg_last_wal_replay_lsn())::jsonb || jsonb_object_agg(name, rows) '
              'FROM (%s) AS counted (name, rows)',
              string_agg(format('SELECT %L, count(*) FROM %s', oid::regclass, oid::regclass), ' UNION ALL '))
FROM pg_class
WHERE relkind = 'r' AND relpersistence = 'p' AND relnamespace <> 'information_schema'::regnamespace
    AND (relnamespace <> 'pg_catalog'::regnamespace OR relname = 'pg_class')
