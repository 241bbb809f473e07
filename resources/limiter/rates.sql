-- name: reserve_turn
INSERT INTO rate_limits AS known (name, next_turn_at)
VALUES (%(name)s, clock_timestamp() + make_interval(secs => %(gap_seconds)s))
ON CONFLICT (name) DO UPDATE
SET next_turn_at = greatest(known.next_turn_at, clock_timestamp()) + make_interval(secs => %(gap_seconds)s)
RETURNING extract(epoch FROM next_turn_at - clock_timestamp())::float8 - %(gap_seconds)s

-- name: rest
INSERT INTO rate_limits AS known (name, resting_until)
VALUES (%(name)s, now() + make_interval(secs => %(seconds)s))
ON CONFLICT (name) DO UPDATE SET resting_until = greatest(known.resting_until, excluded.resting_until)

-- name: find_resting
SELECT name FROM rate_limits WHERE name = %(name)s AND resting_until > now()
