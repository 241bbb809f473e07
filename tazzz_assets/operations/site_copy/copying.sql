-- name: next_copied_ids
SELECT car_id FROM site_copy_cars WHERE car_id > %(after_id)s AND row_digest IS NOT NULL ORDER BY car_id LIMIT %(limit)s

-- name: active_among
SELECT id FROM parsed_cars WHERE id = ANY(%(ids)s::bigint[]) AND status = 'active' AND corrections -> 'status' IS NULL

-- name: note_deleted
-- Without its checksums, all of a row that comes back counts as changed, its status too.
UPDATE site_copy_cars SET row_digest = NULL, fact_marks = '' WHERE car_id = ANY(%(ids)s::bigint[])

-- name: try_lock
SELECT pg_try_advisory_lock(hashtext('site_copy'), 0)

-- name: unlock
SELECT pg_advisory_unlock(hashtext('site_copy'), 0)
