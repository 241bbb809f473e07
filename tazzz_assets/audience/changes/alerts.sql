-- name: create
-- The sequencer's lock also keeps parallel requests from passing the limit together.
INSERT INTO visitor_alerts (visitor_id, name, filters, position)
SELECT %(visitor_id)s, %(name)s, %(filters)s, (SELECT max(position) FROM car_changes)
WHERE (SELECT count(*) FROM visitor_alerts WHERE visitor_id = %(visitor_id)s) < %(max_alerts)s
RETURNING id, name, filters, created_at

-- name: list
SELECT id, name, filters, created_at FROM visitor_alerts WHERE visitor_id = %(visitor_id)s ORDER BY id DESC

-- name: delete
DELETE FROM visitor_alerts WHERE visitor_id = %(visitor_id)s AND id = %(alert_id)s
