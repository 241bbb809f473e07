-- name: is_due
SELECT EXISTS (SELECT FROM unpacked_cars) AND NOT EXISTS (
    SELECT FROM pg_locks JOIN pg_database ON pg_database.oid = database AND datname = current_database()
    WHERE locktype = 'advisory' AND (classid, objid, objsubid) = ('unpacked_cars'::regclass::oid, 0::oid, 2)
)

-- name: try_lock
SELECT pg_try_advisory_lock('unpacked_cars'::regclass::oid::integer, 0)

-- name: unlock
SELECT pg_advisory_unlock('unpacked_cars'::regclass::oid::integer, 0)

-- name: size
SELECT pg_total_relation_size('parsed_cars')

-- name: last_released_id
SELECT max(last_car_id) FROM unpacked_cars

-- name: next_plain_ids
SELECT id FROM parsed_cars WHERE id > %s AND status <> 'draft' AND num_nonnulls({plain}) > 0 ORDER BY id LIMIT %s

-- name: lock_plain
SELECT id, status, platform, source_id, {as_json} FROM parsed_cars
WHERE id = ANY(%s::bigint[]) ORDER BY id FOR NO KEY UPDATE

-- name: rewrite
-- A whole row holds copies of its values in place of pointers to TOAST.
WITH copied AS MATERIALIZED (SELECT id, car AS whole FROM parsed_cars AS car WHERE id = ANY(%(ids)s::bigint[]))
UPDATE parsed_cars AS car SET ({columns}) = ({values})
FROM copied JOIN jsonb_to_recordset(%(cars)s) AS given (id bigint, {definitions}) USING (id)
WHERE car.id = ANY(%(ids)s::bigint[]) AND car.id = copied.id

-- name: free_space
-- It waits for the table, so autovacuum gives way. After a migration that would else hold it for minutes.
VACUUM (INDEX_CLEANUP on, TRUNCATE false) parsed_cars

-- name: cut_short
-- Cutting the files short takes a lock, which Postgres gives up as soon as somebody waits for it.
VACUUM (INDEX_CLEANUP on) parsed_cars

-- name: analyze
ANALYZE parsed_cars

-- name: toast_size
SELECT pg_relation_size(reltoastrelid) FROM pg_class WHERE oid = 'parsed_cars'::regclass

-- name: indexes
SELECT relname AS name, NOT indisvalid AND relname ~ '_cc(new|old)[0-9]*$' AS is_left_over
FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid WHERE indrelid = 'parsed_cars'::regclass
ORDER BY is_left_over DESC, name

-- name: drop_index
DROP INDEX CONCURRENTLY {name}

-- name: rebuild_index
REINDEX INDEX CONCURRENTLY {name}

-- name: finish
DELETE FROM unpacked_cars
