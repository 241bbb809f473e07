-- name: renew
WITH forgotten AS (
    DELETE FROM work_leases WHERE expires_at < now() - interval '1 hour' AND holder <> ALL(%(holders)s::text[])
)
INSERT INTO work_leases (holder, kind, expires_at)
SELECT unnest(%(holders)s::text[]), %(kind)s, now() + make_interval(secs => %(seconds)s)
ON CONFLICT (holder) DO UPDATE SET expires_at = excluded.expires_at

-- name: read_lapses
SELECT holder, extract(epoch FROM now() - expires_at)::float8 AS seconds FROM work_leases

-- name: find_alive
SELECT holder FROM work_leases WHERE kind = %(kind)s AND expires_at > now() LIMIT 1
