-- name: read
SELECT content FROM configuration_dictionaries WHERE digest = %s

-- name: newest
SELECT digest, sampled_rows FROM configuration_dictionaries
WHERE purpose = %s AND sampled_rows > 0
ORDER BY trained_at DESC LIMIT 1

-- name: add
INSERT INTO configuration_dictionaries (digest, purpose, content, sampled_rows) VALUES (%s, %s, %b, %s)
ON CONFLICT DO NOTHING
