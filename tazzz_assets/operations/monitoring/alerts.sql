-- name: raise
INSERT INTO admin_alerts (name, message) VALUES (%(name)s, %(message)s)
ON CONFLICT (name) WHERE recovered_at IS NULL DO NOTHING
RETURNING id, name, message, raised_at, recovered_at

-- name: recover
UPDATE admin_alerts SET recovered_at = now() WHERE name = %(name)s AND recovered_at IS NULL
RETURNING id, name, message, raised_at, recovered_at

-- name: list_open
SELECT id, name, message, raised_at, recovered_at FROM admin_alerts WHERE recovered_at IS NULL ORDER BY id

-- name: queue_delivery
INSERT INTO alert_deliveries (body) VALUES (%(body)s)

-- name: claim_delivery
-- It takes only the first, so that no recovery overtakes its alert. Putting it off is the claim:
-- a sender that fails or dies need do nothing for it to be tried again.
UPDATE alert_deliveries SET not_before = now() + make_interval(secs => %(retry_seconds)s)
WHERE id = (SELECT min(id) FROM alert_deliveries) AND not_before <= now()
RETURNING id, body

-- name: delete_delivery
DELETE FROM alert_deliveries WHERE id = %(id)s
