-- name: kept
SELECT path FROM configuration_keys WHERE is_kept ORDER BY path

-- name: decide
INSERT INTO configuration_keys (path, is_kept) VALUES (%(path)s, %(is_kept)s)
ON CONFLICT (path) DO UPDATE SET is_kept = excluded.is_kept

-- name: note
INSERT INTO configuration_keys (path, first_seen_at) SELECT unnest(%s::text[]), now()
ON CONFLICT DO NOTHING
RETURNING path

-- name: undecided
-- A decision covers the keys below it.
SELECT path, first_seen_at FROM configuration_keys AS seen
WHERE is_kept IS NULL AND NOT EXISTS (
    SELECT FROM configuration_keys AS above WHERE above.is_kept IS NOT NULL AND seen.path ^@ (above.path || '.')
)
ORDER BY path
