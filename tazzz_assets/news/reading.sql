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
