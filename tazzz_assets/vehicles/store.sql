-- name: read_files
-- A file that is imported again keeps its place, since later ones may build on it.
SELECT name, (array_agg(content ORDER BY id DESC))[1] AS content
FROM vehicle_files
WHERE %(version)s::integer IS NULL OR version <= %(version)s
GROUP BY name
ORDER BY min(id)

-- name: read_stamp
SELECT coalesce((SELECT stamp::text FROM vehicle_files ORDER BY id DESC LIMIT 1), '')

-- name: lock_version
SELECT FROM glossary_state FOR NO KEY UPDATE

-- name: add_file
WITH state AS (UPDATE glossary_state SET version = version + 1, stamp = DEFAULT RETURNING version, stamp)
INSERT INTO vehicle_files (version, stamp, name, content) SELECT version, stamp, %(name)s, %(text)s FROM state
