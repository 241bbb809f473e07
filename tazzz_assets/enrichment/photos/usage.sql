-- name: users
SELECT substr(path, length(%(prefix)s) + 1) COLLATE "C" AS name, array_agg(id) AS car_ids,
    bool_and({condition}) AS do_all_match
FROM parsed_cars AS car, jsonb_each_text(images_local_json) AS photo (url, path)
WHERE images_local_json IS NOT NULL AND starts_with(path, %(prefix)s)
GROUP BY 1 ORDER BY 1

-- name: shows_path
-- This must match the expression of the index cars_by_mirrored_photo.
images_local_json IS NOT NULL AND jsonb_path_query_array(images_local_json, '$.*') @> jsonb_build_array({path}::text)

-- name: source
-- It is planned apart from its limit, which would tempt the planner to scan the table for a first match.
WITH shown AS MATERIALIZED (
    SELECT id, images_local_json FROM parsed_cars WHERE {shows_path} AND status <> 'draft'
)
SELECT id, url FROM shown, jsonb_each_text(images_local_json) AS photo (url, path)
WHERE path = %(path)s AND url ~ '^https?://' LIMIT 1

-- name: in_use
SELECT name FROM unnest(%(names)s::text[]) AS name
WHERE (SELECT count(*) FROM parsed_cars WHERE {shows_path}) > 0

-- name: refetch
-- A photo that was given up is not queued, or each look at it would start a run.
INSERT INTO enrichment_queue (enricher, car_id)
SELECT name, %(car_id)s FROM enrichers
WHERE name = %(enricher)s AND NOT EXISTS (
    SELECT FROM call_results
    WHERE (input_sha256, kind) = (sha256(convert_to(%(url)s, 'UTF8')), %(kind)s)
        AND fault IS NOT NULL AND retry_at IS NULL
)
ON CONFLICT DO NOTHING

-- name: has_mirrored
SELECT EXISTS (SELECT FROM parsed_cars WHERE images_local_json IS NOT NULL)
