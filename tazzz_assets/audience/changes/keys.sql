-- name: create
INSERT INTO developer_keys (name, key_sha256, requests_per_minute)
VALUES (%(name)s, %(key_sha256)s, %(per_minute)s)
ON CONFLICT (name) WHERE revoked_at IS NULL DO NOTHING

-- name: revoke
UPDATE developer_keys SET revoked_at = coalesce(revoked_at, now()) WHERE name = %(name)s

-- name: list
SELECT name, requests_per_minute, created_at, revoked_at FROM developer_keys ORDER BY id

-- name: admit
-- It uses the limiter's table, but a key may burst a minute's requests, and is then refused instead of
-- waiting. A refused request does not count.
WITH key AS (
    SELECT id, coalesce(requests_per_minute, %(default)s) AS per_minute
    FROM developer_keys WHERE key_sha256 = %(key_sha256)s AND revoked_at IS NULL
), admitted AS (
    INSERT INTO rate_limits AS known (name, next_turn_at)
    SELECT 'developer key ' || id, now() + interval '1 minute' / per_minute FROM key
    ON CONFLICT (name) DO UPDATE
    SET next_turn_at = greatest(known.next_turn_at, now()) + (excluded.next_turn_at - now())
    WHERE known.next_turn_at + (excluded.next_turn_at - now()) <= clock_timestamp() + interval '1 minute'
    RETURNING name
)
SELECT EXISTS (SELECT FROM admitted) AS is_admitted, per_minute FROM key
