-- name: tables
SELECT nspname, relname FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
WHERE relkind IN ('r', 'p') AND nspname IN (current_schema(), %(schema)s, %(dagster)s) ORDER BY 1, 2

-- name: other_sessions
SELECT application_name FROM pg_stat_activity
WHERE datname = current_database() AND pid <> pg_backend_pid() AND application_name LIKE 'tazzz-%'
