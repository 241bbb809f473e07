-- name: now
SELECT clock_timestamp()

-- name: count_unanswered
SELECT count(*) FROM search_detail_tasks WHERE id = ANY(%(car_ids)s::bigint[])

-- name: drop_unanswered
-- The worker gives a search that also waits for one of these a new task.
DELETE FROM search_detail_tasks WHERE is_recheck AND id = ANY(%(car_ids)s::bigint[])

-- name: answers
SELECT car_id, CASE WHEN outcome <> 'gone' THEN outcome WHEN status = 'sold' THEN 'sold' ELSE 'gone' END
FROM car_checks JOIN parsed_cars ON id = car_id
WHERE car_id = ANY(%(car_ids)s::bigint[]) AND checked_at >= %(since)s
ORDER BY checked_at, outcome <> 'fetched'

-- name: distrust
UPDATE car_checks SET outcome = 'failed' FROM parsed_cars
WHERE id = car_id AND car_id = ANY(%(car_ids)s::bigint[]) AND outcome = 'gone' AND status = 'removed'
RETURNING car_id
