-- name: running
SELECT id FROM search_sessions WHERE ended_at IS NULL AND status = 'running'

-- name: drop_unwanted_pages
DELETE FROM search_page_tasks WHERE id = ANY(ARRAY(
    SELECT id FROM search_page_tasks AS task
    WHERE NOT EXISTS (
        SELECT FROM search_platforms
        WHERE (session_id, platform) = (task.session_id, task.platform) AND state = 'paging'
    )
    FOR UPDATE SKIP LOCKED
))

-- name: drop_unwanted_details
DELETE FROM search_detail_tasks WHERE id = ANY(ARRAY(
    SELECT id FROM search_detail_tasks AS task
    WHERE NOT is_recheck AND NOT EXISTS (SELECT FROM search_results WHERE car_id = task.id AND awaits_details)
    FOR UPDATE SKIP LOCKED
))

-- name: take_parked_pages
DELETE FROM search_page_tasks
WHERE id = ANY(ARRAY(SELECT id FROM search_page_tasks WHERE state = 'parked' FOR UPDATE SKIP LOCKED))
RETURNING session_id, platform

-- name: parked_details
SELECT id, platform, priority FROM search_detail_tasks WHERE state = 'parked'

-- name: drop_parked_details
DELETE FROM search_detail_tasks WHERE id = ANY(%(ids)s::bigint[]) AND state = 'parked'
