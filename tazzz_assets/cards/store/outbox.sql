-- name: claim
-- An entry whose car a writer holds is left for later, so one long transaction delays one card.
SELECT entry.id, entry.car_id, entry.failed_attempts
FROM card_rebuild_outbox AS entry
JOIN parsed_cars AS car ON car.id = entry.car_id
WHERE entry.not_before IS NULL OR entry.not_before <= now()
ORDER BY entry.id
LIMIT %(limit)s
FOR UPDATE OF entry SKIP LOCKED
FOR NO KEY UPDATE OF car SKIP LOCKED

-- name: delete_orphans
-- Not NOT EXISTS, which the planner may answer by reading every car, at each poll of the drain.
DELETE FROM card_rebuild_outbox
WHERE id IN (
    SELECT id FROM card_rebuild_outbox AS entry
    WHERE (SELECT id FROM parsed_cars WHERE id = entry.car_id) IS NULL
    FOR UPDATE SKIP LOCKED
)

-- name: retry
INSERT INTO card_rebuild_outbox (car_id, failed_attempts, not_before)
VALUES (%(car_id)s, %(attempts)s, now() + make_interval(secs => %(delay)s))

-- name: park
INSERT INTO card_dead_letters (car_id, error)
SELECT id, %(error)s FROM parsed_cars WHERE id = %(car_id)s AND rev = coalesce(%(rev)s, rev) FOR KEY SHARE
ON CONFLICT (car_id) DO UPDATE SET error = excluded.error, parked_at = now()

-- name: unpark
-- The drain passed these cars by, and has yet to price them and hand them to the enrichers.
WITH unparked AS (DELETE FROM card_dead_letters WHERE car_id = ANY(%(ids)s::bigint[]) RETURNING car_id)
INSERT INTO card_rebuild_outbox (car_id) SELECT car_id FROM unparked

-- name: next_parked_ids
SELECT car_id FROM card_dead_letters WHERE car_id > %(after_id)s ORDER BY car_id LIMIT %(limit)s

-- name: list_parked
SELECT car_id, error FROM card_dead_letters ORDER BY car_id LIMIT %(limit)s

-- name: lag_seconds
-- It takes no locks, so it sees an entry that the drain keeps passing over.
SELECT extract(epoch FROM clock_timestamp() - queued_at)::float8
FROM card_rebuild_outbox
WHERE not_before IS NULL OR not_before <= now()
ORDER BY id
LIMIT 1
