-- name: lock
SELECT id FROM sources WHERE id = %(id)s FOR NO KEY UPDATE

-- name: find_posts
-- It is one statement, so that a post which is being pruned is seen in one table or the other.
WITH known AS NOT MATERIALIZED (
    SELECT id, identity, shared_identity, NULL::bytea AS fingerprint, url, title, feed_text, published_at
    FROM posts WHERE source_id = %(id)s
    UNION ALL
    SELECT id, identity, shared_identity, fingerprint, NULL, NULL, NULL, NULL
    FROM pruned_posts WHERE source_id = %(id)s
)
SELECT identity, shared_identity, fingerprint, url, title, feed_text, published_at FROM (
    SELECT * FROM known WHERE identity = ANY (%(identities)s)
    UNION ALL
    SELECT latest.* FROM unnest(%(identities)s::text[]) AS wanted (identity), LATERAL (
        SELECT * FROM known WHERE shared_identity = wanted.identity ORDER BY id DESC LIMIT 1
    ) AS latest
) AS found
ORDER BY id

-- name: insert_post
INSERT INTO posts (source_id, identity, shared_identity, url, title, feed_text, is_summary_only, published_at)
VALUES (
    %(id)s, %(identity)s, %(shared_identity)s, %(url)s, %(title)s, %(text)s, %(is_summary_only)s, %(published_at)s
)
ON CONFLICT (source_id, identity) DO NOTHING

-- name: save_name
UPDATE sources SET name = %(name)s WHERE id = %(id)s AND name = slug AND %(name)s <> ''

-- name: save_validators
UPDATE sources SET etag = %(etag)s, last_modified = %(last_modified)s, validators_saved_at = now() WHERE id = %(id)s

-- name: save_address
UPDATE sources SET first_url = coalesce(first_url, url), url = %(url)s
WHERE id = %(id)s AND NOT EXISTS (SELECT FROM sources WHERE url = %(url)s)

-- name: save_position
UPDATE sources SET last_telegram_post = %(newest_id)s, telegram_gaps = %(gaps)s WHERE id = %(id)s

-- name: record_success
UPDATE sources
SET status = 'alive', last_fetch = now(), last_error = NULL, error_count = 0, next_fetch_at = now()
WHERE id = %(id)s

-- name: record_failure
UPDATE sources
SET last_fetch = now(),
    last_error = %(error)s,
    error_count = error_count + 1,
    -- A server that asks for a pause is alive.
    status = CASE
        WHEN %(pause_seconds)s::float8 IS NULL AND error_count + 1 >= %(dead_after)s THEN 'dead' ELSE status
    END,
    next_fetch_at = now() + make_interval(secs => coalesce(
        %(pause_seconds)s, least(%(first_seconds)s * 2 ^ least(error_count, 30), %(longest_seconds)s)
    ))
WHERE id = %(id)s

-- name: count_old_posts
SELECT count(*) FROM posts WHERE listed_at < %(before)s

-- name: next_old_ids
SELECT id FROM posts WHERE id > %(after_id)s AND listed_at < %(before)s ORDER BY id LIMIT %(limit)s

-- name: delete_posts
DELETE FROM posts WHERE id = ANY(%(ids)s::bigint[])
RETURNING id, source_id, identity, shared_identity, url, title, feed_text, published_at

-- name: keep_fingerprint
INSERT INTO pruned_posts (id, source_id, identity, shared_identity, fingerprint)
VALUES (%(id)s, %(source_id)s, %(identity)s, %(shared_identity)s, %(fingerprint)s)
ON CONFLICT (source_id, identity) DO NOTHING
