-- name: wait_for_writers
-- A writer that saw the enricher turned off queued nothing, so it must commit before the sweep looks.
LOCK TABLE enrichers IN EXCLUSIVE MODE

-- name: next_matching_ids
SELECT id FROM parsed_cars WHERE id > %(after_id)s AND {condition} ORDER BY id LIMIT %(limit)s

-- name: note_sweep
UPDATE enrichers SET swept_inputs = %(inputs)s WHERE name = %(name)s

-- name: read_revs
SELECT id, rev, {condition} AS is_needed FROM parsed_cars WHERE id = ANY(%(ids)s::bigint[])

-- name: delete_entries
DELETE FROM enrichment_queue WHERE enricher = %(name)s AND car_id = ANY(%(ids)s::bigint[])

-- name: postpone
-- The backoff is a minute, then twice as long each time, up to about four hours.
UPDATE enrichment_queue
SET failed_attempts = least(failed_attempts + 1, 100),
    not_before = now() + 2 ^ least(failed_attempts, 8) * interval '1 minute',
    failed_on = (SELECT {digest} FROM parsed_cars WHERE id = car_id)
WHERE enricher = %(name)s AND car_id = ANY(%(ids)s::bigint[])

-- name: back_off
UPDATE enrichers SET resting_until = now() + make_interval(secs => %(seconds)s) WHERE name = %(name)s

-- name: finish
UPDATE enrichers SET finished_at = now(), resting_until = NULL WHERE name = %(name)s
