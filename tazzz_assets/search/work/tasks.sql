-- name: page_columns
item.session_id, item.platform, item.priority, item.pages_done, item.line::text

-- name: detail_columns
item.platform, item.priority,
(SELECT json_build_array(source_id, advert_ids, site_url)::text FROM parsed_cars WHERE id = item.id)

-- name: lanes_with_work
SELECT platform, min(priority) FROM {table}
WHERE state = 'pending' OR due_at <= statement_timestamp()
GROUP BY platform

-- name: still_held
SELECT claim_token FROM search_page_tasks WHERE id = ANY(%(ids)s::bigint[])
UNION ALL
SELECT claim_token FROM search_detail_tasks WHERE id = ANY(%(ids)s::bigint[])

-- name: listen
LISTEN search_work

-- name: wake
SELECT pg_notify('search_work', id::text) FROM unnest(%(ids)s::bigint[]) AS id

-- name: queue_awaited
-- Tasks that exist are left out first, because a conflict would wait for the worker that is saving them.
WITH awaited AS (
    SELECT result.car_id, result.platform, search.priority,
           row_number() OVER (PARTITION BY result.session_id, result.platform ORDER BY result.position) AS place
    FROM search_sessions AS search
    JOIN search_platforms AS progress ON progress.session_id = search.id AND progress.dispatch_mode = 'fanout'
    JOIN search_results AS result ON (result.session_id, result.platform) = (search.id, progress.platform)
    WHERE search.id = ANY(%(ids)s::bigint[]) AND result.awaits_details
), lines AS MATERIALIZED (
    SELECT platform, priority, coalesce((
        SELECT min(turn) FROM search_detail_tasks AS task
        WHERE (task.platform, task.priority) = (line.platform, line.priority) AND state = 'pending'
    ), 0) AS first_turn
    FROM (SELECT DISTINCT platform, priority FROM awaited) AS line
)
INSERT INTO search_detail_tasks AS old (id, platform, priority, turn)
SELECT DISTINCT ON (car_id) car_id, platform, priority, first_turn + place - 1
FROM awaited JOIN lines USING (platform, priority)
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
