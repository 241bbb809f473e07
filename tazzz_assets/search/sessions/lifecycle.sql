-- name: start
UPDATE search_sessions
SET status = 'running', started_at = clock_timestamp(),
    deadline_at = clock_timestamp() + make_interval(secs => max_seconds)
WHERE id = %(id)s

-- name: overdue
SELECT id FROM search_sessions WHERE ended_at IS NULL AND deadline_at <= clock_timestamp()
  AND (%(ids)s::bigint[] IS NULL OR id = ANY(%(ids)s::bigint[]))
ORDER BY id LIMIT 100 FOR NO KEY UPDATE SKIP LOCKED
