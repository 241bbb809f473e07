-- name: page
SELECT posts.id, sources.slug, sources.name, posts.url, posts.title, posts.summary, posts.direction,
    posts.relevance::numeric::float8, posts.interest::numeric::float8, posts.method, posts.listed_at
FROM (
    SELECT id, source_id, url, title, summary, direction, relevance, interest, method, listed_at FROM posts
    WHERE method IS NOT NULL AND {conditions}
    ORDER BY listed_at DESC, id DESC LIMIT %(limit)s
) AS posts
JOIN sources ON sources.id = posts.source_id
ORDER BY posts.listed_at DESC, posts.id DESC

-- name: count_posts
-- Each ORDER BY names the index that holds just those rows.
WITH timed AS (SELECT state FROM posts WHERE due_at IS NOT NULL ORDER BY due_at LIMIT %(cap)s)
SELECT name, counted, (SELECT reltuples::bigint FROM pg_class WHERE oid = index_name::regclass) AS estimate
FROM (VALUES
    ('pending', 'posts_in_line',
        (SELECT count(*) FROM (SELECT FROM posts WHERE state = 'pending' ORDER BY step, id LIMIT %(cap)s) AS found)),
    ('timed', 'posts_by_due', (SELECT count(*) FROM timed)),
    ('processing', NULL, (SELECT count(*) FROM timed WHERE state = 'processing')),
    ('done', 'posts_done',
        (SELECT count(*) FROM (SELECT FROM posts WHERE state = 'done' ORDER BY source_id LIMIT %(cap)s) AS found)),
    ('parked', 'posts_parked',
        (SELECT count(*) FROM (SELECT FROM posts WHERE state = 'parked' ORDER BY id LIMIT %(cap)s) AS found))
) AS states (name, index_name, counted)
