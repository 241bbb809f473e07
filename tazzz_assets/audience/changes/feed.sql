-- name: witness
SELECT (SELECT oid FROM pg_database WHERE datname = current_database())
       || ':' || 'car_changes'::regclass::oid || restore_mark() AS home,
       head.position AS head, head.stamp AS head_stamp,
       (SELECT extract(epoch FROM activated_at)::text FROM card_builder) AS activation,
       (SELECT min(position) FROM car_changes) AS oldest,
       (SELECT stamp FROM car_changes WHERE position = %(seen_head)s::bigint) AS seen_stamp
FROM (SELECT position, stamp FROM car_changes ORDER BY position DESC LIMIT 1) AS head

-- name: list_cars
SELECT id FROM parsed_cars WHERE status = 'active' AND id > %(after_id)s ORDER BY id LIMIT %(limit)s

-- name: read_log
SELECT car_id, kind FROM car_changes WHERE position > %(after)s AND position <= %(last)s ORDER BY position
