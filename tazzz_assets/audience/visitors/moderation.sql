-- name: show
WITH oldest AS (
    SELECT car_id FROM visitor_listings WHERE state = 'pending' ORDER BY state_since, car_id LIMIT %(limit)s FOR UPDATE
), shown AS (
    UPDATE visitor_listings SET shown_version = version WHERE car_id IN (SELECT car_id FROM oldest)
    RETURNING car_id AS id, version, visitor_id AS "user", state_since AS submitted_at, facts
)
SELECT * FROM shown ORDER BY submitted_at, id

-- name: count
SELECT count(*) FROM visitor_listings WHERE state = 'pending'
