-- name: read_cursor
SELECT next_page, page_cursor::text FROM search_platforms
WHERE (session_id, platform) = (%(id)s, %(platform)s) AND state = 'paging'

-- name: move_cursor
-- A run that has been replaced may still save an old page, which must not move the cursor back.
UPDATE search_platforms SET page_cursor = %(pages)s
WHERE (session_id, platform) = (%(session_id)s, %(platform)s) AND next_page = %(number)s + 1

-- name: known_cars
SELECT platform, source_id, car.id, coalesce(advert_ids, '{}') AS advert_ids, outcome AS recent_outcome
FROM unnest(%(platforms)s::text[], %(source_ids)s::text[]) AS wanted (platform, source_id)
CROSS JOIN LATERAL (
    SELECT id, advert_ids FROM parsed_cars
    WHERE (platform, source_id) = (wanted.platform, wanted.source_id) LIMIT 1
) AS car
LEFT JOIN car_checks ON car_id = car.id AND checked_at > now() - make_interval(secs => %(fresh_seconds)s)
