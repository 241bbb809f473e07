-- name: next_ids
SELECT id FROM car_configurations WHERE id > %(after_id)s AND slim_whitelist IS NOT NULL ORDER BY id LIMIT %(limit)s

-- name: read
SELECT config_car_id, source, digest, encode(dictionary, 'hex') AS dictionary, texts_zstd
FROM car_configurations AS sheet JOIN configuration_archive USING (config_car_id, source)
WHERE sheet.id = ANY(%s::bigint[])

-- name: any_entry
SELECT FROM configuration_archive LIMIT 1

-- name: stored
SELECT number FROM unnest(%(config_car_ids)s::bigint[], %(sources)s::text[], %(digests)s::uuid[])
    WITH ORDINALITY AS listed (config_car_id, source, digest, number)
JOIN configuration_archive USING (config_car_id, source, digest)

-- name: wanted
SELECT number FROM unnest(%(config_car_ids)s::bigint[], %(sources)s::text[], %(digests)s::uuid[])
    WITH ORDINALITY AS listed (config_car_id, source, digest, number)
JOIN car_configurations AS sheet USING (config_car_id, source)
WHERE listed.digest = ANY(sheet.originals)

-- name: lock_wanted
SELECT number FROM unnest(%(config_car_ids)s::bigint[], %(sources)s::text[], %(digests)s::uuid[])
    WITH ORDINALITY AS listed (config_car_id, source, digest, number)
JOIN car_configurations AS sheet USING (config_car_id, source)
WHERE listed.digest = ANY(sheet.originals)
ORDER BY config_car_id, source FOR SHARE OF sheet

-- name: delete
DELETE FROM configuration_archive AS entry
USING unnest(%(config_car_ids)s::bigint[], %(sources)s::text[], %(digests)s::uuid[]) AS listed (config_car_id, source, digest)
WHERE (entry.config_car_id, entry.source, entry.digest) = (listed.config_car_id, listed.source, listed.digest)
