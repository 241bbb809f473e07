-- name: lock
SELECT pg_advisory_xact_lock(hashtextextended('tazzz new searches', 0))

-- name: counts
SELECT count(*) FILTER (WHERE client = %(client)s) AS own,
       count(*) FILTER (WHERE status = 'queued' AND origin = 'visitor') AS queued
FROM search_sessions JOIN search_keys ON session_id = id
WHERE ended_at IS NULL AND deadline_at > clock_timestamp()

-- name: stored
SELECT id, platform FROM unnest(%(car_ids)s::bigint[]) WITH ORDINALITY AS given (car_id, place),
LATERAL (SELECT id, platform FROM parsed_cars WHERE id = car_id AND status = 'active' LIMIT 1) AS car
ORDER BY place

-- name: create
WITH search AS (
    INSERT INTO search_sessions (origin, priority, filters, platforms, deadline_at, max_seconds, stored_count)
    VALUES (
        %(origin)s, %(priority)s, %(filters)s::jsonb, %(platforms)s::text[],
        now() + make_interval(secs => %(max_wait_seconds)s), %(max_seconds)s, cardinality(%(car_ids)s::bigint[])
    )
    RETURNING id
), keys AS (
    INSERT INTO search_keys SELECT id, %(key_sha256)s, %(client)s FROM search
), platforms AS (
    INSERT INTO search_platforms (session_id, platform, platform_index, dispatch_mode, state, max_results)
    SELECT id, platform, ordinal - 1, mode, 'waiting', share
    FROM search, unnest(%(platforms)s::text[], %(modes)s::text[], %(shares)s::integer[])
        WITH ORDINALITY AS plan (platform, mode, share, ordinal)
), results AS (
    INSERT INTO search_results (session_id, car_id, platform, position, stage)
    SELECT id, car_id, platform, ordinal - 1, 'stored'
    FROM search, unnest(%(car_ids)s::bigint[], %(car_platforms)s::text[]) WITH ORDINALITY AS car (car_id, platform, ordinal)
)
SELECT id FROM search
