-- name: awaited
-- The first `share` cars of each legacy platform.
SELECT progress.platform, search.priority, awaited.car_id,
       (SELECT json_build_array(source_id, advert_ids, site_url)::text FROM parsed_cars WHERE id = awaited.car_id)
FROM search_sessions AS search
JOIN search_platforms AS progress ON progress.session_id = search.id AND progress.dispatch_mode = 'legacy'
CROSS JOIN LATERAL (
    SELECT car_id FROM search_results
    WHERE (session_id, platform) = (search.id, progress.platform) AND awaits_details
    ORDER BY position LIMIT %(share)s
) AS awaited
WHERE search.id = %(id)s AND search.ended_at IS NULL

-- name: has_work
SELECT FROM search_sessions AS search
JOIN search_platforms AS progress ON progress.session_id = search.id AND progress.dispatch_mode = 'legacy'
WHERE search.id = %(id)s AND search.ended_at IS NULL AND progress.state IN ('waiting', 'paging')
