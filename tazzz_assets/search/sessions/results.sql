-- name: cars
-- `matches` is null where a car lacks a value, or its details may yet bring one that passes.
-- They may also bring the year of registration, so a model year, hidden by the subquery, rules no car out.
SELECT id, status = 'active' AS is_active,
       status = 'active' AND CASE
           WHEN source_rank >= %(detail_rank)s THEN {conditions}
           WHEN {conditions} THEN true
           WHEN NOT (SELECT {settled} FROM (SELECT NULL::smallint AS model_year) AS unregistered) THEN false
       END AS matches
FROM parsed_cars WHERE id = ANY(%(car_ids)s::bigint[])

-- name: known
SELECT car_id, position, stage, platform, awaits_details FROM search_results
WHERE session_id = %(id)s AND car_id = ANY(%(car_ids)s::bigint[])
ORDER BY position

-- name: awaiting
SELECT DISTINCT session_id FROM search_results WHERE car_id = ANY(%(car_ids)s::bigint[]) AND awaits_details

-- name: list
INSERT INTO search_results (session_id, car_id, platform, position, stage, awaits_details)
SELECT %(id)s, car_id, %(platform)s, position, stage, stage <> 'withdrawn'
FROM unnest(%(car_ids)s::bigint[], %(positions)s::integer[], %(stages)s::text[]) AS new (car_id, position, stage)
ON CONFLICT (session_id, car_id) DO UPDATE SET stage = excluded.stage, awaits_details = excluded.awaits_details

-- name: settle
UPDATE search_results AS old
SET stage = new.stage, awaits_details = false, fetched_at = CASE WHEN %(is_fetched)s THEN clock_timestamp() END
FROM unnest(%(car_ids)s::bigint[], %(stages)s::text[]) AS new (car_id, stage)
WHERE old.session_id = %(id)s AND old.car_id = new.car_id
