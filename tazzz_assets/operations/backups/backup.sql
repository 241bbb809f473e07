-- name: try_lock
SELECT pg_try_advisory_lock(hashtext('backups'), 0)

-- name: unlock
SELECT pg_advisory_unlock(hashtext('backups'), 0)

-- name: start
INSERT INTO backups (path, is_scheduled) VALUES (%(path)s, %(is_scheduled)s) RETURNING id

-- name: note_dump
-- One backup goes at a time, so the last row is its own.
UPDATE backups SET size_bytes = %(size_bytes)s, sha256 = %(sha256)s, is_copying = true
WHERE id = (SELECT max(id) FROM backups) AND sha256 IS NULL AND error IS NULL

-- name: finish
UPDATE backups SET is_copying = false WHERE is_copying

-- name: fail
UPDATE backups SET error = %(error)s, is_copying = false
WHERE (sha256 IS NULL OR is_copying) AND error IS NULL RETURNING path

-- name: last_dump
SELECT id, started_at, path, size_bytes, sha256, error IS NULL AND NOT is_copying AS is_whole FROM backups
WHERE sha256 IS NOT NULL AND deleted_at IS NULL ORDER BY id DESC LIMIT 1

-- name: last_failure
-- It gives a row if the last backup that has ended failed. One that still runs holds the lock.
SELECT started_at, coalesce(error, %(interrupted)s) AS error FROM (
    SELECT * FROM backups
    WHERE (sha256 IS NOT NULL AND NOT is_copying) OR error IS NOT NULL OR NOT EXISTS (
        SELECT FROM pg_locks
        WHERE locktype = 'advisory' AND classid = hashtext('backups')::oid AND objid = 0 AND objsubid = 2
            AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
    )
    ORDER BY id DESC LIMIT 1
) AS last WHERE sha256 IS NULL OR is_copying OR error IS NOT NULL

-- name: unprotected_hours
-- Without a backup, they count from when this database could first have had one.
SELECT extract(epoch FROM now() - coalesce(
    (SELECT max(started_at) FROM backups WHERE sha256 IS NOT NULL AND error IS NULL AND NOT is_copying),
    (SELECT applied_at FROM tazzz_migrations WHERE name = '0024_backups')
))::float / 3600
WHERE EXISTS (SELECT FROM parsed_cars)

-- name: is_due
SELECT EXISTS (SELECT FROM parsed_cars) AND count(*) < %(max_dumps)s
    AND count(*) FILTER (WHERE error IS NULL AND NOT is_copying) = 0
FROM backups, make_interval(hours => %(hour_utc)s) AS hour
WHERE is_scheduled AND sha256 IS NOT NULL AND started_at >= date_trunc('day', now() - hour, 'UTC') + hour

-- name: scheduled
SELECT id, started_at, path, size_bytes, sha256, error IS NULL AND NOT is_copying AS is_whole FROM backups
WHERE is_scheduled AND sha256 IS NOT NULL AND deleted_at IS NULL ORDER BY id DESC

-- name: note_deleted
UPDATE backups SET deleted_at = now() WHERE id = %(id)s

-- name: disown
UPDATE backups SET is_scheduled = false WHERE is_scheduled

-- name: database_bytes
SELECT pg_database_size(current_database())
