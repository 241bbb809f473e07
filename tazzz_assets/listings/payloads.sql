-- name: newest
SELECT DISTINCT ON (platform, kind) platform, kind, digest FROM payload_dictionaries
ORDER BY platform, kind, id DESC

-- name: digest
SELECT digest FROM payload_dictionaries WHERE id = %s::bigint

-- name: content
SELECT content FROM payload_dictionaries WHERE digest = %s

-- name: count_stored
-- A range in the index's order reads at most `limit` entries however rare the source is.
SELECT count(*) FROM (
    SELECT platform, kind FROM raw_payloads
    WHERE (platform, kind) >= (%(platform)s, %(kind)s) ORDER BY platform, kind LIMIT %(limit)s
) AS following
WHERE (platform, kind) = (%(platform)s, %(kind)s)

-- name: stored
SELECT payload_zstd FROM (
    SELECT platform, kind, payload_zstd FROM raw_payloads
    WHERE (platform, kind) >= (%(platform)s, %(kind)s) ORDER BY platform, kind LIMIT %(limit)s
) AS following
WHERE (platform, kind) = (%(platform)s, %(kind)s)

-- name: claim_training
SELECT pg_try_advisory_xact_lock(hashtext('payload_dictionaries'), hashtext(%(platform)s || '/' || %(kind)s))

-- name: next_id
SELECT nextval('payload_dictionary_ids')

-- name: add
INSERT INTO payload_dictionaries (id, platform, kind, digest, content, sampled_rows)
VALUES (%(id)s, %(platform)s, %(kind)s, sha256(%(content)b), %(content)b, %(sampled_rows)s)
