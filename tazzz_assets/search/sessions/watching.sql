-- name: cursors
SELECT search.id AS session_id, last_event, place AS queue_place, ended_at IS NULL AS is_open,
       ended_at IS NULL AND deadline_at <= now() AS is_overdue, pruned_at IS NOT NULL AS is_pruned
FROM search_sessions AS search
LEFT JOIN (
    SELECT id, row_number() OVER (ORDER BY priority, id) AS place
    FROM search_sessions WHERE ended_at IS NULL AND status = 'queued'
) AS queue USING (id)
WHERE {condition}

-- name: by_ids
search.id = ANY(%(ids)s::bigint[])

-- name: by_key
search.id = (SELECT session_id FROM search_keys WHERE key_sha256 = %(key_sha256)s)

-- name: events
SELECT number, kind, data::text FROM search_events
WHERE session_id = %(id)s AND number > %(after)s
ORDER BY number LIMIT %(limit)s
