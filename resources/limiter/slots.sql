-- name: try_take
-- Postgres grants a session a lock that it already holds, so those are left out: threads share sessions.
-- MATERIALIZED keeps the locking last, where the limit stops it at the first success.
WITH candidates AS MATERIALIZED (
    SELECT lock_id
    FROM generate_series(1, %(count)s::integer) AS number, hashtextextended(%(name)s, number) AS lock_id
    WHERE lock_id NOT IN (
        SELECT (classid::bigint << 32) | objid::bigint FROM pg_locks
        WHERE locktype = 'advisory' AND objsubid = 1 AND pid = pg_backend_pid()
    )
)
SELECT lock_id FROM candidates WHERE pg_try_advisory_lock(lock_id) LIMIT 1

-- name: release
SELECT pg_advisory_unlock(%(lock_id)s::bigint)
