-- name: connections
SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()

-- name: is_busy
SELECT EXISTS (SELECT FROM tazzz_dagster.runs WHERE status NOT IN ('SUCCESS', 'FAILURE', 'CANCELED'))

-- name: admissions
-- Of the last searches: how long each waited, and how many ran once it had started.
WITH burst AS (SELECT * FROM search_sessions ORDER BY id DESC LIMIT %(count)s)
SELECT extract(epoch FROM coalesce(started_at, ended_at) - created_at)::float8 * 1000 AS wait_ms,
       (SELECT count(*) FROM burst AS other WHERE other.started_at <= burst.started_at AND other.ended_at > burst.started_at)
           AS running
FROM burst
