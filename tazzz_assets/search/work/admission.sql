-- name: any_queued
SELECT FROM search_sessions WHERE ended_at IS NULL AND status = 'queued' LIMIT 1

-- name: lock
SELECT pg_advisory_xact_lock(hashtextextended('search admission', 0))

-- name: open_searches
SELECT id, status = 'running' AS is_running, priority,
       coalesce(started_at > clock_timestamp() - make_interval(secs => %(growing_seconds)s), false) AS is_growing,
       coalesce(asked.platforms, '{}') AS platforms, coalesce(asked.needs_slot, false) AS needs_slot
FROM search_sessions AS search, LATERAL (
    SELECT array_agg(platform) AS platforms, bool_or(dispatch_mode = 'legacy') AS needs_slot
    FROM search_platforms
    WHERE session_id = search.id AND NOT (state IN ('off', 'suspended') AND next_page = 1)
) AS asked
WHERE ended_at IS NULL
ORDER BY priority, id
