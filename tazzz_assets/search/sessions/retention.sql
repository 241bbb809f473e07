-- name: next_ids
SELECT id FROM search_sessions
WHERE id > %(after_id)s AND pruned_at IS NULL AND ended_at < now() - make_interval(days => %(keep_days)s)
ORDER BY id LIMIT %(limit)s

-- name: prune
WITH marked AS (
    UPDATE search_sessions SET pruned_at = now() WHERE id = ANY(%(ids)s::bigint[])
), results AS (
    DELETE FROM search_results WHERE session_id = ANY(%(ids)s::bigint[])
)
DELETE FROM search_events WHERE session_id = ANY(%(ids)s::bigint[])
