-- name: lock
-- Two additions must not choose one slug.
SELECT pg_advisory_xact_lock(hashtextextended('adding news sources', 0))

-- name: find
SELECT id FROM sources WHERE %(url)s IN (url, first_url) ORDER BY url = %(url)s DESC, id LIMIT 1

-- name: find_slug
SELECT id FROM sources WHERE slug = %(slug)s

-- name: insert
INSERT INTO sources (slug, name, url, crawler, direction, priority)
VALUES (
    %(slug)s, coalesce(%(name)s, %(slug)s), %(url)s, %(crawler)s, nullif(%(direction)s, ''), coalesce(%(priority)s, 0)
)
RETURNING slug

-- name: update
UPDATE sources
SET slug = coalesce(%(slug)s, slug),
    name = CASE WHEN name = slug THEN coalesce(%(name)s, %(slug)s, name) ELSE name END,
    direction = nullif(coalesce(%(direction)s, direction), ''),
    priority = coalesce(%(priority)s, priority)
WHERE id = %(id)s
RETURNING slug

-- name: move
UPDATE sources
SET url = %(url)s, first_url = NULL, etag = NULL, last_modified = NULL, last_telegram_post = NULL,
    telegram_gaps = '[]'
WHERE slug = %(slug)s AND url <> %(url)s
