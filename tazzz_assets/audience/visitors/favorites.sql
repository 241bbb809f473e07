-- name: lock_visitor
SELECT pg_advisory_xact_lock(hashtextextended('visitor:' || %(visitor_id)s, 0))

-- name: lock_car
-- Hidden favorites do not count, since their visitor cannot find them to make room.
SELECT EXISTS (SELECT FROM visitor_favorites WHERE visitor_id = %(visitor_id)s AND car_id = %(car_id)s) AS is_favorite,
       (SELECT count(*) FROM visitor_favorites JOIN parsed_cars AS car ON car.id = car_id
        WHERE visitor_id = %(visitor_id)s AND {is_visible}) AS favorites_count
FROM parsed_cars AS car
WHERE car.id = %(car_id)s AND {is_visible}
FOR KEY SHARE

-- name: add_favorite
INSERT INTO visitor_favorites (visitor_id, car_id) VALUES (%(visitor_id)s, %(car_id)s)

-- name: remove_favorite
DELETE FROM visitor_favorites WHERE visitor_id = %(visitor_id)s AND car_id = %(car_id)s

-- name: record_view
INSERT INTO visitor_views (visitor_id, car_id)
SELECT %(visitor_id)s, id FROM parsed_cars AS car WHERE id = %(car_id)s AND {is_visible} FOR KEY SHARE
ON CONFLICT (visitor_id, car_id) DO UPDATE SET viewed_at = excluded.viewed_at

-- name: keep_latest_views
DELETE FROM visitor_views
WHERE visitor_id = %(visitor_id)s AND car_id IN (
    SELECT car_id FROM visitor_views WHERE visitor_id = %(visitor_id)s ORDER BY viewed_at DESC, car_id OFFSET %(kept)s
)
