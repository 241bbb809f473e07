-- name: try_lock
SELECT pg_try_advisory_lock(hashtext('site_copy'), 0)

-- name: unlock
SELECT pg_advisory_unlock(hashtext('site_copy'), 0)
