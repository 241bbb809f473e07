-- name: count
SELECT count(*) FROM posts WHERE listed_at < %(before)s

-- name: next_ids
SELECT id FROM posts WHERE id > %(after_id)s AND listed_at < %(before)s ORDER BY id LIMIT %(limit)s

-- name: delete
DELETE FROM posts WHERE id = ANY(%(ids)s::bigint[])
RETURNING id, source_id, identity, shared_identity, url, title, feed_text, published_at

-- name: remember
INSERT INTO pruned_posts (id, source_id, identity, shared_identity, fingerprint) VALUES (%s, %s, %s, %s, %s)
ON CONFLICT (source_id, identity) DO NOTHING
