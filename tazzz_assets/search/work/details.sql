-- name: awaiting
SELECT DISTINCT session_id, platform, car_id FROM search_results
WHERE car_id = ANY(%(car_ids)s::bigint[]) AND awaits_details

-- name: note_checks
-- A failure does not erase an answer that is still fresh.
INSERT INTO car_checks AS old (car_id, outcome)
SELECT id, CASE WHEN outcome = 'fetched' AND status <> 'active' THEN 'gone' ELSE outcome END
FROM unnest(%(car_ids)s::bigint[], %(outcomes)s::text[]) AS checked (id, outcome) JOIN parsed_cars USING (id)
ON CONFLICT (car_id) DO UPDATE SET checked_at = now(), outcome = excluded.outcome
WHERE excluded.outcome <> 'failed' OR old.checked_at < now() - make_interval(secs => %(fresh_seconds)s)

-- name: note_missing
WITH settled AS (DELETE FROM missing_adverts WHERE car_id = ANY(%(settled_ids)s::bigint[]))
INSERT INTO missing_adverts (car_id)
SELECT id FROM parsed_cars WHERE id = ANY(%(missing_ids)s::bigint[]) AND status = 'active'
ON CONFLICT (car_id) DO NOTHING

-- name: source_ids
SELECT id, source_id FROM parsed_cars WHERE id = ANY(%(car_ids)s::bigint[])

-- name: still_active
SELECT id FROM parsed_cars WHERE id = ANY(%(car_ids)s::bigint[]) AND status = 'active'
