-- name: find_other_client
-- Postgres's own processes, such as autovacuum, have no user.
SELECT FROM pg_stat_activity
WHERE datname = current_database() AND usesysid IS NOT NULL AND pid <> pg_backend_pid()
LIMIT 1
