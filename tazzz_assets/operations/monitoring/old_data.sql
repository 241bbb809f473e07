-- name: is_long_gone
-- A car that its source still lists, if only as sold, would be back with the next import.
car.status IN ('sold', 'removed') AND car.last_seen_at < %(before)s
AND EXISTS (SELECT FROM gone_cars WHERE car_id = car.id AND gone_at < %(before)s)
AND NOT EXISTS (SELECT FROM visitor_favorites WHERE car_id = car.id)
AND NOT EXISTS (SELECT FROM visitor_listings WHERE car_id = car.id)

-- name: count
SELECT count(*) FROM parsed_cars AS car WHERE {is_long_gone}

-- name: next_ids
SELECT car_id FROM gone_cars WHERE car_id > %(after_id)s AND gone_at < %(before)s ORDER BY car_id LIMIT %(limit)s

-- name: lock
SELECT FROM parsed_cars WHERE id = ANY(%(ids)s::bigint[]) ORDER BY id FOR UPDATE

-- name: delete
-- It runs after the lock, so that it sees a favorite or a sighting that committed during the wait.
DELETE FROM parsed_cars AS car WHERE id = ANY(%(ids)s::bigint[]) AND {is_long_gone}

-- name: sizes
SELECT (SELECT count(*) FROM posts) AS posts, pg_total_relation_size('posts') AS posts_bytes,
       (SELECT count(*) FROM import_rejects) AS rejects, pg_total_relation_size('import_rejects') AS rejects_bytes,
       (SELECT count(*) FROM gone_cars) AS gone,
       (SELECT sum(pg_total_relation_size(name::regclass))::bigint
        FROM unnest(ARRAY['parsed_cars', 'card_projections', 'raw_payloads', 'price_history']) AS name) AS cars_bytes
