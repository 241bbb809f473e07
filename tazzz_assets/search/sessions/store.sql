-- name: read
SELECT (to_jsonb(search) || jsonb_build_object(
    'age_ms', least(extract(epoch FROM clock_timestamp() - created_at) * 1000, 2e9)::integer,
    'is_overdue', ended_at IS NULL AND deadline_at <= clock_timestamp(),
    'queue_place', CASE WHEN status = 'queued' THEN (
        SELECT count(*) FROM search_sessions AS ahead
        WHERE ended_at IS NULL AND status = 'queued' AND (priority, id) <= (search.priority, search.id)
    ) END,
    'progress', coalesce(
        (SELECT jsonb_object_agg(platform, progress) FROM search_platforms AS progress WHERE session_id = search.id),
        '{}'
    )
))::text
FROM search_sessions AS search
WHERE id = ANY(%(ids)s::bigint[])
ORDER BY id

-- name: lock
SELECT id FROM search_sessions WHERE id = ANY(%(ids)s::bigint[]) AND ended_at IS NULL ORDER BY id FOR NO KEY UPDATE

-- name: save
WITH events AS (
    INSERT INTO search_events (session_id, number, kind, data)
    SELECT %(id)s, %(last_event)s + ordinal, kind, data::json
    FROM unnest(%(kinds)s::text[], %(data)s::text[]) WITH ORDINALITY AS event (kind, data, ordinal)
), platforms AS (
    UPDATE search_platforms AS old
    SET (state, reason, next_page, total_count, found_count, full_count, withdrawn_count, failed_count,
         rejected_count, first_live_card_ms, all_pages_ms, all_details_ms)
      = (new.state, new.reason, new.next_page, new.total_count, new.found_count, new.full_count,
         new.withdrawn_count, new.failed_count, new.rejected_count, new.first_live_card_ms, new.all_pages_ms,
         new.all_details_ms)
    FROM json_populate_recordset(NULL::search_platforms, %(progress)s::json) AS new
    WHERE old.session_id = %(id)s AND old.platform = new.platform
), forgotten AS (
    UPDATE search_keys SET client = NULL WHERE session_id = %(id)s AND %(has_ended)s
), abandoned AS (
    UPDATE search_results SET awaits_details = false WHERE session_id = %(id)s AND awaits_details AND %(has_ended)s
)
UPDATE search_sessions
SET last_event = last_event + cardinality(%(kinds)s::text[]),
    status = %(status)s, reason = %(reason)s, ended_at = CASE WHEN %(has_ended)s THEN clock_timestamp() END,
    first_card_ms = %(first_card_ms)s, first_live_card_ms = %(first_live_card_ms)s,
    all_details_ms = %(all_details_ms)s
WHERE id = %(id)s

-- name: manifest
SELECT car_id FROM search_results WHERE session_id = %(id)s AND stage IN ('stored', 'basic', 'full') ORDER BY position

-- name: start
UPDATE search_sessions
SET status = 'running', started_at = clock_timestamp(),
    deadline_at = clock_timestamp() + make_interval(secs => max_seconds)
WHERE id = %(id)s

-- name: overdue
SELECT id FROM search_sessions WHERE ended_at IS NULL AND deadline_at <= clock_timestamp()
  AND (%(ids)s::bigint[] IS NULL OR id = ANY(%(ids)s::bigint[]))
ORDER BY id LIMIT 100 FOR NO KEY UPDATE SKIP LOCKED
