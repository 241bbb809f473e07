-- name: find
SELECT rules, failure FROM robots_files WHERE url = %(url)s AND expires_at > now()

-- name: forget_expired
DELETE FROM robots_files
WHERE url = ANY(ARRAY(SELECT url FROM robots_files WHERE expires_at <= now() FOR UPDATE SKIP LOCKED))

-- name: save
INSERT INTO robots_files (url, rules, failure, expires_at)
VALUES (%(url)s, %(rules)s, %(failure)s, now() + %(lifetime)s)
ON CONFLICT (url) DO UPDATE
SET rules = excluded.rules, failure = excluded.failure, expires_at = excluded.expires_at
