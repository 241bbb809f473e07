-- name: now
SELECT now()

-- name: count_active
SELECT platform, count(*) FROM parsed_cars
WHERE status = 'active' AND NOT is_synthetic AND NOT EXISTS (SELECT FROM visitor_listings WHERE car_id = id)
GROUP BY platform

-- name: is_absent
platform = ANY(%(platforms)s::text[]) AND status = 'active' AND last_seen_at < %(began_at)s
    AND NOT is_synthetic AND corrections -> 'status' IS NULL
    AND NOT EXISTS (SELECT FROM visitor_listings WHERE car_id = id)

-- name: count_absent
SELECT platform, count(*) FROM parsed_cars WHERE {is_absent} GROUP BY platform ORDER BY platform

-- name: next_absent
SELECT id FROM parsed_cars WHERE id > %(after_id)s AND {is_absent} ORDER BY id LIMIT %(limit)s

-- name: lock_absent
-- The condition is checked again under the lock, so a sighting that commits meanwhile spares its car.
SELECT id FROM parsed_cars WHERE id = ANY(%(ids)s::bigint[]) AND {is_absent} ORDER BY id FOR NO KEY UPDATE
