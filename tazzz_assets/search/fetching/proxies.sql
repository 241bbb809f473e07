-- name: read
SELECT name, fault, coalesce(down_until > now(), false) FROM proxy_health

-- name: fail
-- The count outlasts the rest, so that one more failure after it is enough.
INSERT INTO proxy_health AS known (name, failures_in_a_row, fault, is_port_closed, down_until)
VALUES (
    %(name)s, %(failures)s, %(fault)s, %(is_port_closed)s,
    CASE WHEN %(failures)s >= %(max_failures)s THEN now() + make_interval(secs => %(down_seconds)s) END
)
ON CONFLICT (name) DO UPDATE
SET failures_in_a_row = known.failures_in_a_row + excluded.failures_in_a_row,
    fault = excluded.fault,
    is_port_closed = excluded.is_port_closed,
    down_until = CASE
        WHEN known.failures_in_a_row + excluded.failures_in_a_row >= %(max_failures)s
        THEN now() + make_interval(secs => %(down_seconds)s)
    END

-- name: clear
DELETE FROM proxy_health WHERE name = %(name)s

-- name: clear_closed_port
DELETE FROM proxy_health WHERE name = %(name)s AND is_port_closed
