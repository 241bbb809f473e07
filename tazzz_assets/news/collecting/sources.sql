-- name: list
SELECT id, slug, name, url, first_url, crawler, status, priority, direction, last_fetch, last_error, error_count,
    next_fetch_at,
    -- The fault may have been a long outage, or our own network's, so a dead source is tried once a day.
    next_fetch_at <= now() AND (status = 'alive' OR coalesce(last_fetch < now() - interval '1 day', false)) AS is_due,
    etag, last_modified, validators_saved_at, last_telegram_post, telegram_gaps
FROM sources
WHERE %(id)s::integer IS NULL OR id = %(id)s
ORDER BY priority DESC, id

-- name: reset
UPDATE sources SET status = 'alive', last_error = NULL, error_count = 0, next_fetch_at = now()
WHERE %(slugs)s::text[] IS NULL OR slug = ANY (%(slugs)s)

-- name: count_posts
SELECT count(*) FROM posts WHERE source_id = %(id)s

-- name: remove
DELETE FROM sources WHERE id = %(id)s
