-- name: detail_columns
item.platform, item.priority,
(SELECT to_json(car) FROM (SELECT source_id, advert_ids, site_url FROM parsed_cars WHERE id = item.id) AS car) AS advert

-- name: waiting_priorities
SELECT platform, min(priority) AS priority FROM search_detail_tasks
WHERE state = 'pending' OR due_at <= statement_timestamp()
GROUP BY platform

-- name: still_held
SELECT claim_token FROM search_detail_tasks WHERE id = ANY(%(ids)s::bigint[])

-- name: queue_awaited
-- Tasks that exist are left out first, because a conflict would wait for the worker that is saving them.
WITH awaited AS (
    SELECT result.car_id, result.platform, search.priority,
           row_number() OVER (PARTITION BY result.session_id, result.platform ORDER BY result.position) AS place
    FROM search_sessions AS search
    JOIN search_platforms AS progress ON progress.session_id = search.id AND progress.dispatch_mode = 'fanout'
    JOIN search_results AS result ON (result.session_id, result.platform) = (search.id, progress.platform)
    WHERE search.id = ANY(%(ids)s::bigint[]) AND result.awaits_details
), heads AS MATERIALIZED (
    SELECT platform, priority, coalesce((
        SELECT min(turn) FROM search_detail_tasks AS task
        WHERE (task.platform, task.priority) = (lane.platform, lane.priority) AND state = 'pending'
    ), 0) AS first_turn
    FROM (SELECT DISTINCT platform, priority FROM awaited) AS lane
)
INSERT INTO search_detail_tasks AS old (id, platform, priority, turn)
SELECT DISTINCT ON (car_id) car_id, platform, priority, first_turn + place - 1
FROM awaited JOIN heads USING (platform, priority)
WHERE (%(share)s::integer IS NULL OR place <= %(share)s::integer) AND NOT EXISTS (
    SELECT FROM search_detail_tasks AS task WHERE task.id = car_id AND task.priority <= awaited.priority
)
ORDER BY car_id, priority, place
ON CONFLICT (id) DO UPDATE SET priority = excluded.priority, turn = excluded.turn
WHERE excluded.priority < old.priority

-- name: queue_rechecks
INSERT INTO search_detail_tasks (id, platform, priority, turn, is_recheck)
SELECT id, platform, %(priority)s, wanted.place + (
    SELECT coalesce(max(turn), 0) FROM search_detail_tasks WHERE priority = %(priority)s
), true
FROM unnest(%(car_ids)s::bigint[]) WITH ORDINALITY AS wanted (id, place) JOIN parsed_cars AS car USING (id)
WHERE platform = ANY(%(platforms)s::text[]) AND source_id NOT LIKE 'synthetic-%%'
    AND NOT EXISTS (SELECT FROM search_detail_tasks AS task WHERE task.id = car.id)
ORDER BY id
ON CONFLICT (id) DO NOTHING

-- name: count_rechecks
SELECT count(*) FROM search_detail_tasks WHERE is_recheck

-- name: drop_unwanted
DELETE FROM search_detail_tasks WHERE id = ANY(ARRAY(
    SELECT id FROM search_detail_tasks AS task
    WHERE NOT is_recheck AND NOT EXISTS (SELECT FROM search_results WHERE car_id = task.id AND awaits_details)
    FOR UPDATE SKIP LOCKED
))

-- name: take_parked
DELETE FROM search_detail_tasks WHERE state = 'parked' RETURNING id, platform, priority

-- name: legacy_awaited
SELECT progress.platform, search.priority, awaited.car_id,
    (SELECT to_json(car) FROM (SELECT source_id, advert_ids, site_url FROM parsed_cars WHERE id = awaited.car_id) AS car) AS advert
FROM search_sessions AS search
JOIN search_platforms AS progress ON progress.session_id = search.id AND progress.dispatch_mode = 'legacy'
CROSS JOIN LATERAL (
    SELECT car_id FROM search_results
    WHERE (session_id, platform) = (search.id, progress.platform) AND awaits_details
    ORDER BY position LIMIT %(share)s
) AS awaited
WHERE search.id = %(id)s AND search.ended_at IS NULL

-- name: is_legacy_paging
SELECT EXISTS (
    SELECT FROM search_platforms
    WHERE session_id = %(id)s AND dispatch_mode = 'legacy' AND state IN ('waiting', 'paging')
)
