-- name: is_due
-- A check counts as a sighting, so a car that cannot be asked for goes to the back.
car.platform = %(platform)s AND status = 'active' AND is_synthetic = %(is_stand_in)s
AND source_id NOT LIKE 'synthetic-%%' AND source_id NOT LIKE 'row-%%'
AND greatest(last_seen_at, checked_at) < now() - make_interval(secs => %(after_seconds)s)

-- name: claim_scan
INSERT INTO recheck_scans AS old (platform)
SELECT %(platform)s WHERE NOT EXISTS (SELECT FROM recheck_line WHERE platform = %(platform)s)
ON CONFLICT (platform) DO UPDATE SET scanned_at = now()
WHERE old.scanned_at <= now() - make_interval(mins => %(scan_minutes)s)

-- name: scan
INSERT INTO recheck_line (platform, place, car_id)
SELECT %(platform)s, row_number() OVER (ORDER BY known_at, id), id FROM (
    SELECT car.id, greatest(last_seen_at, checked_at) AS known_at
    FROM parsed_cars AS car LEFT JOIN car_checks ON car_id = car.id
    WHERE {is_due}
    ORDER BY 2, 1
    LIMIT %(limit)s
) AS oldest

-- name: head
SELECT place, car_id, coalesce((
    SELECT {is_due} FROM parsed_cars AS car LEFT JOIN car_checks ON car_checks.car_id = car.id
    WHERE car.id = queued.car_id
), false) AS is_due
FROM recheck_line AS queued
WHERE platform = %(platform)s AND place > %(after_place)s
ORDER BY place
LIMIT %(limit)s

-- name: drop
DELETE FROM recheck_line WHERE platform = %(platform)s AND place = ANY(%(places)s::integer[])

-- name: clear
WITH scans AS (DELETE FROM recheck_scans) DELETE FROM recheck_line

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
