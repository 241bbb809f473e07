-- name: queue_first_page
INSERT INTO search_page_tasks (session_id, platform, priority, line) VALUES (%s, %s, %s, %s)

-- name: queue_next_page
-- Whoever asks may not yet have seen that the last page was the last.
UPDATE search_page_tasks SET state = 'pending', attempts = 0
WHERE (session_id, platform, pages_done) = (%(id)s, %(platform)s, %(pages_done)s) AND state = 'done'
    AND EXISTS (
        SELECT FROM search_platforms
        WHERE (session_id, platform) = (%(id)s, %(platform)s) AND state = 'paging'
    )

-- name: advance
UPDATE search_page_tasks SET pages_done = pages_done + 1, line = %(line)s WHERE id = %(id)s

-- name: resting
SELECT session_id, platform, pages_done FROM search_page_tasks
WHERE session_id = ANY(%(ids)s::bigint[]) AND state = 'done'

-- name: known_cars
SELECT platform, source_id, car.id, coalesce(advert_ids, '{}'), outcome
FROM unnest(%(platforms)s::text[], %(source_ids)s::text[]) AS wanted (platform, source_id)
CROSS JOIN LATERAL (
    SELECT id, advert_ids FROM parsed_cars
    WHERE (platform, source_id) = (wanted.platform, wanted.source_id) LIMIT 1
) AS car
LEFT JOIN car_checks ON car_id = car.id AND checked_at > now() - make_interval(secs => %(fresh_seconds)s)
