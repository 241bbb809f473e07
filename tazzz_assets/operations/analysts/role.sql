-- name: lock
-- Two grants on one object at once would fail.
SELECT pg_advisory_xact_lock(hashtext('analyst_grants'), 0)

-- name: schema
SELECT nspname FROM pg_namespace JOIN pg_class ON relnamespace = pg_namespace.oid
WHERE pg_class.oid = 'parsed_cars'::regclass

-- name: granted_tables
SELECT DISTINCT rolname, relname
FROM pg_class,
    LATERAL (SELECT relacl UNION ALL SELECT attacl FROM pg_attribute WHERE attrelid = pg_class.oid) AS lists (list),
    aclexplode(list) AS acl JOIN pg_roles ON pg_roles.oid = acl.grantee
WHERE relnamespace = to_regnamespace(quote_ident(%(schema)s))
    AND starts_with(rolname, %(prefix)s) AND acl.grantee <> relowner

-- name: public_writes
-- Postgres gives every role these rights, by which an analyst could store data or hold up tazzz's own work.
SELECT format('TEMPORARY ON DATABASE %I', current_database()) AS privilege, 'create temporary tables' AS ability
WHERE has_database_privilege('public', current_database(), 'TEMPORARY')
UNION ALL
SELECT format('CREATE ON DATABASE %I', current_database()), 'create schemas'
WHERE has_database_privilege('public', current_database(), 'CREATE')
UNION ALL
SELECT format('CREATE ON SCHEMA %I', nspname), 'create tables'
FROM pg_namespace WHERE NOT starts_with(nspname, 'pg_') AND has_schema_privilege('public', oid, 'CREATE')
UNION ALL
SELECT format('EXECUTE ON ROUTINE %s', oid::regprocedure), ability
FROM pg_proc, LATERAL (
    SELECT CASE
        WHEN pronamespace = 'pg_catalog'::regnamespace THEN CASE
            WHEN proname IN ('lo_creat', 'lo_create', 'lo_from_bytea') THEN 'create large objects'
            WHEN proname ~ '^pg_(try_)?advisory_(xact_)?lock' THEN 'take advisory locks'
            WHEN proname = 'pg_logical_emit_message' THEN 'write to the WAL'
        END
        WHEN (provolatile = 'v' OR prosecdef)
            AND pronamespace = (SELECT relnamespace FROM pg_class WHERE oid = 'parsed_cars'::regclass)
            AND NOT EXISTS (
                SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = pg_proc.oid AND deptype = 'e'
            )
        THEN 'call functions that write'
    END
) AS kind (ability)
WHERE ability IS NOT NULL AND has_function_privilege('public', oid, 'EXECUTE')

-- name: working_roles
-- The roles that own something in this database, or have a grant in it or on it.
SELECT rolname FROM pg_roles, pg_database AS here
WHERE datname = current_database() AND NOT starts_with(rolname, %(prefix)s) AND (
    rolname = current_user OR EXISTS (
        SELECT FROM pg_shdepend
        WHERE refobjid = pg_roles.oid AND (dbid = here.oid OR classid = 'pg_database'::regclass AND objid = here.oid)
    )
)

-- name: exposed_tables
-- The tables that PUBLIC or a membership opens too far. Both are an administrator's doing.
SELECT oid::regclass::text FROM pg_class
WHERE relkind IN ('r', 'p', 'v', 'm')
    AND relnamespace IN (to_regnamespace(quote_ident(%(schema)s)), to_regnamespace('tazzz_dagster'))
    AND NOT EXISTS (
        SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = pg_class.oid AND deptype = 'e'
    )
    AND (
        has_any_column_privilege(%(role)s, oid, 'INSERT, UPDATE')
        OR has_table_privilege(%(role)s, oid, 'DELETE, TRUNCATE, TRIGGER')
        OR has_any_column_privilege(%(role)s, oid, 'SELECT') AND relname <> ALL(%(open)s)
    )
ORDER BY 1

-- name: other_databases
SELECT datname FROM pg_database WHERE datallowconn AND datname <> current_database()
