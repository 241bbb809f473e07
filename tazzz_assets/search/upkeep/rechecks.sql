-- name: now
SELECT clock_timestamp()

-- name: count_unanswered
SELECT count(*) FROM search_detail_tasks WHERE id = ANY(%(car_ids)s::bigint[])

-- name: drop_unanswered
-- The worker gives a search that also waits for one of these a new task.
DELETE FROM search_detail_tasks WHERE is_recheck AND id = ANY(%(car_ids)s::bigint[])

-- name: answers
SELECT CASE
    WHEN outcome = 'gone' AND status = 'sold' THEN 'sold'
    WHEN outcome = 'failed' AND missing_since IS NOT NULL THEN 'missing'
    ELSE outcome
END
FROM car_checks JOIN parsed_cars ON id = car_id LEFT JOIN missing_adverts USING (car_id)
WHERE car_id = ANY(%(car_ids)s::bigint[]) AND checked_at >= %(since)s
