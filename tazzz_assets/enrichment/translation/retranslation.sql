-- name: is_due
SELECT applied_version < version OR EXISTS (SELECT FROM glossary_releases WHERE digest <> %(digest)s)
FROM glossary_state

-- name: wait_for_writers
-- Whoever has read an earlier glossary must commit before the cars are looked at.
LOCK TABLE glossary_state IN EXCLUSIVE MODE

-- name: retire_releases
UPDATE glossary_releases SET is_retiring = true WHERE digest <> %(digest)s RETURNING id, files_zstd

-- name: applied_version
SELECT applied_version FROM glossary_state

-- name: finish
WITH retired AS (DELETE FROM glossary_releases WHERE id = ANY(%(release_ids)s::bigint[])),
superseded AS (DELETE FROM batch_checkpoints WHERE starts_with(name, 'glossary '))
UPDATE glossary_state SET applied_version = greatest(applied_version, %(version)s)
