-- name: read
SELECT name, coalesce(down_until <= now(), true) AS is_healthy, fault AS last_fault FROM proxy_health

-- name: fail
-- The count outlasts the backoff, so one more failure after it is enough.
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

-- name: take_slot
-- A slot that was left behind is taken over only if nobody else has taken it meanwhile.
WITH free AS (
    SELECT number, token
    FROM generate_series(1, %(count)s::integer) AS number
    LEFT JOIN (SELECT * FROM proxy_slots WHERE proxy = %(proxy)s) AS slot USING (number)
    WHERE (token IS NULL OR expires_at <= now() OR backend_pid NOT IN (SELECT pid FROM pg_stat_activity))
        AND (%(is_urgent)s OR NOT EXISTS (SELECT FROM rate_limits WHERE name = 'proxies' AND awaited_until > now()))
    ORDER BY random() LIMIT 1
)
INSERT INTO proxy_slots AS old (proxy, number, token, expires_at, backend_pid)
SELECT %(proxy)s, number, gen_random_uuid(), now() + make_interval(secs => %(seconds)s),
       CASE WHEN %(keeps_connection)s THEN pg_backend_pid() END
FROM free
ON CONFLICT (proxy, number) DO UPDATE
SET token = excluded.token, expires_at = excluded.expires_at, backend_pid = excluded.backend_pid
WHERE old.token = (SELECT token FROM free)
RETURNING token

-- name: release_slot
DELETE FROM proxy_slots WHERE proxy = %(proxy)s AND token = %(token)s

-- name: ask_others_to_yield
INSERT INTO rate_limits (name, awaited_until) VALUES ('proxies', now() + interval '0.5 seconds')
ON CONFLICT (name) DO UPDATE SET awaited_until = excluded.awaited_until
