-- name: save
-- Other filters make it due at once.
INSERT INTO saved_searches AS old (name, filters, every_minutes, max_results)
VALUES (%(name)s, %(filters)s::jsonb, %(every_minutes)s, %(max_results)s)
ON CONFLICT (name) DO UPDATE
SET filters = excluded.filters, every_minutes = excluded.every_minutes, max_results = excluded.max_results,
    last_started_at = CASE WHEN old.filters = excluded.filters THEN old.last_started_at END

-- name: read
SELECT name, saved.filters, every_minutes, max_results, last_started_at, last_session_id,
       search.status AS last_status, search.reason AS last_reason,
       (SELECT sum(found_count)::integer FROM search_platforms WHERE session_id = search.id) AS last_found_count,
       next.due_at, next.due_at <= now() AS is_due,
       coalesce(search.ended_at IS NULL AND search.deadline_at > now(), false) AS is_open
FROM saved_searches AS saved
LEFT JOIN search_sessions AS search ON search.id = last_session_id,
LATERAL (
    SELECT coalesce(last_started_at + make_interval(
        mins => CASE WHEN search.status = 'failed' THEN least(every_minutes, %(retry_minutes)s) ELSE every_minutes END
    ), now()) AS due_at
) AS next
ORDER BY name

-- name: remove
DELETE FROM saved_searches WHERE name = %(name)s

-- name: lock
SELECT pg_advisory_xact_lock(hashtextextended('saved searches', 0))

-- name: note_start
UPDATE saved_searches SET last_started_at = now(), last_session_id = %(session_id)s WHERE name = %(name)s
