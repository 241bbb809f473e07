-- name: columns
item.step, item.url, left(item.title, 1000) AS title, left(item.feed_text, 20000) AS feed_text,
item.is_summary_only, item.article_text, item.article_error, item.collected_at,
(SELECT to_json(own) FROM (SELECT slug, url, direction, first_url FROM sources WHERE id = item.source_id) AS own) AS source

-- name: store_classifications
UPDATE posts
SET direction = given.direction, relevance = given.relevance, interest = given.interest, summary = given.summary,
    method = given.method, last_error = given.remark, classified_at = now()
FROM unnest(
    %(ids)s::bigint[], %(direction)s::text[], %(relevance)s::real[], %(interest)s::real[], %(summary)s::text[],
    %(method)s::text[], %(remark)s::text[]
) AS given (id, direction, relevance, interest, summary, method, remark)
WHERE posts.id = given.id AND posts.id = ANY(%(ids)s::bigint[])

-- name: store_article
UPDATE posts SET article_text = %(text)s, article_error = %(error)s WHERE id = %(id)s

-- name: set_step
UPDATE posts SET step = %(step)s WHERE id = ANY(%(ids)s::bigint[])

-- name: start_over
UPDATE posts AS item SET step = 'rules', article_error = NULL
WHERE state = ANY(%(states)s::text[]) AND ({condition})

-- name: find_due
(SELECT id FROM posts WHERE state = 'pending' AND step <= %(last_step)s ORDER BY step, id LIMIT 1)
UNION ALL
(SELECT id FROM posts WHERE due_at <= now() ORDER BY due_at LIMIT 1)
