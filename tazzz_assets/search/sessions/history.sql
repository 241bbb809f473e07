-- name: report
-- A search's own row counts under the platform "all". Platforms that were never asked are left out.
WITH search AS (
    SELECT * FROM search_sessions
    WHERE ended_at > now() - make_interval(hours => %(hours)s) AND origin = ANY(%(origins)s::text[])
), asked AS (
    SELECT progress.* FROM search_platforms AS progress JOIN search ON id = session_id
    WHERE max_results > 0
), sample AS (
    SELECT 'all' AS platform, mode, status = 'failed' OR status = 'done' AND all_details_ms IS NULL AS has_failed,
           status = 'cancelled' AS is_cancelled, full_count,
           extract(epoch FROM started_at - created_at)::float8 * 1000 AS wait_ms,
           first_card_ms, first_live_card_ms, all_details_ms
    FROM search JOIN (
        SELECT session_id, sum(full_count) AS full_count,
               CASE WHEN min(dispatch_mode) = max(dispatch_mode) THEN min(dispatch_mode) ELSE 'mixed' END AS mode
        FROM asked GROUP BY session_id
    ) AS whole ON session_id = id
    UNION ALL
    SELECT platform, dispatch_mode, state NOT IN ('done', 'cancelled'), state = 'cancelled', full_count,
           extract(epoch FROM started_at - created_at)::float8 * 1000,
           NULL, asked.first_live_card_ms, asked.all_details_ms
    FROM asked JOIN search ON id = session_id
)
SELECT platform, mode, count(*) AS searches, count(*) FILTER (WHERE has_failed) AS failed,
       count(*) FILTER (WHERE is_cancelled) AS cancelled, sum(full_count)::bigint AS full_cards,
       percentile_cont(ARRAY[0.5, 0.95]) WITHIN GROUP (ORDER BY wait_ms) AS wait_ms,
       percentile_cont(ARRAY[0.5, 0.95]) WITHIN GROUP (ORDER BY first_card_ms) AS first_card_ms,
       percentile_cont(ARRAY[0.5, 0.95]) WITHIN GROUP (ORDER BY first_live_card_ms) AS first_live_card_ms,
       percentile_cont(ARRAY[0.5, 0.95]) WITHIN GROUP (ORDER BY all_details_ms) AS all_details_ms
FROM sample
GROUP BY platform, mode
ORDER BY platform <> 'all', platform, mode

-- name: next_ids
SELECT id FROM search_sessions
WHERE id > %(after_id)s AND pruned_at IS NULL AND ended_at < now() - make_interval(days => %(keep_days)s)
ORDER BY id LIMIT %(limit)s

-- name: prune
WITH pruned AS (
    UPDATE search_sessions SET pruned_at = now() WHERE id = ANY(%(ids)s::bigint[])
), results AS (
    DELETE FROM search_results WHERE session_id = ANY(%(ids)s::bigint[])
)
DELETE FROM search_events WHERE session_id = ANY(%(ids)s::bigint[])
