-- name: read_rows
SELECT id, to_json(car)::text FROM parsed_cars AS car WHERE id = ANY(%(ids)s::bigint[]) ORDER BY id

-- name: lock_revs
SELECT id, rev FROM parsed_cars WHERE id = ANY(%(ids)s::bigint[]) ORDER BY id FOR NO KEY UPDATE

-- name: lock_keys
SELECT pg_advisory_xact_lock(lock_id)
FROM (
    SELECT DISTINCT hashtextextended(platform || '/' || source_id, 0) AS lock_id
    FROM unnest(%(platforms)s::text[], %(source_ids)s::text[]) AS wanted (platform, source_id)
    ORDER BY lock_id
) AS in_one_order

-- name: lock_rows
-- LATERAL with a limit keeps to one index lookup a key, even while the table outgrows its statistics.
SELECT platform, source_id, to_json(car)::text
FROM parsed_cars AS car
WHERE id = ANY(ARRAY(
    SELECT found.id
    FROM unnest(%(platforms)s::text[], %(source_ids)s::text[]) AS wanted (platform, source_id),
    LATERAL (
        SELECT id FROM parsed_cars WHERE (platform, source_id) = (wanted.platform, wanted.source_id) LIMIT 1
    ) AS found
))
ORDER BY id
FOR NO KEY UPDATE

-- name: insert
INSERT INTO parsed_cars (saved_at, {columns})
SELECT clock_timestamp(), {values} FROM jsonb_populate_recordset(NULL::parsed_cars, %(cars)s) AS given
RETURNING platform, source_id, id, rev

-- name: update
WITH locked AS (
    SELECT id FROM parsed_cars WHERE id = ANY(%(ids)s::bigint[]) ORDER BY id FOR NO KEY UPDATE
)
UPDATE parsed_cars AS car
SET (saved_at, {columns}) = (CASE WHEN %(is_save)s THEN clock_timestamp() ELSE car.saved_at END, {values})
FROM jsonb_populate_recordset(NULL::parsed_cars, %(cars)s) AS given
WHERE car.id = ANY(ARRAY(SELECT id FROM locked)) AND car.id = given.id AND car.rev = given.rev
RETURNING car.id, car.rev

-- name: mark_seen
UPDATE parsed_cars SET last_seen_at = now() WHERE id = ANY(%(ids)s::bigint[]) AND last_seen_at < now()

-- name: next_ids
SELECT id FROM parsed_cars
WHERE id > %(after_id)s AND (%(last_id)s::bigint IS NULL OR id <= %(last_id)s)
ORDER BY id LIMIT %(limit)s

-- name: count_by_platform
SELECT platform, count(*) FROM parsed_cars GROUP BY platform ORDER BY count(*) DESC

-- name: estimate_rows
SELECT reltuples FROM pg_class WHERE oid = 'parsed_cars'::regclass

-- name: analyze
ANALYZE (SKIP_LOCKED) parsed_cars
