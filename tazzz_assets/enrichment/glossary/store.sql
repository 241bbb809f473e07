-- name: read_state
-- The lock lasts as long as the caller's transaction, and retranslation waits for it.
SELECT version, stamp, EXISTS (SELECT FROM glossary_releases WHERE digest = %(digest)s AND NOT is_retiring) AS is_recorded
FROM glossary_state
FOR KEY SHARE

-- name: add_release
INSERT INTO glossary_releases (digest, files_zstd) VALUES (%(digest)s, %(files_zstd)s)

-- name: read_entries
SELECT domain, term, value FROM glossary_entries WHERE version <= %(version)s ORDER BY id

-- name: lock_version
SELECT version FROM glossary_state FOR NO KEY UPDATE

-- name: add_entries
WITH state AS (UPDATE glossary_state SET version = version + 1, stamp = DEFAULT RETURNING version)
INSERT INTO glossary_entries (version, domain, term, value)
SELECT version, given.* FROM state, unnest(%(domains)b::text[], %(terms)b::text[], %(values)b::text[]) AS given
