-- name: oldest_versions
SELECT code, (SELECT min(adapter_version) FROM raw_payloads WHERE platform = code)
FROM unnest(%(platforms)s::text[]) AS code

-- name: next_ids
SELECT id FROM parsed_cars
WHERE id > %(after_id)s AND NOT is_synthetic AND platform = ANY(%(platforms)s::text[])
    AND (%(ids)s::bigint[] IS NULL OR id = ANY(%(ids)s::bigint[]))
ORDER BY id
LIMIT %(limit)s

-- name: next_outdated_ids
SELECT DISTINCT car_id FROM raw_payloads
WHERE car_id > %(after_id)s
    AND adapter_version < (%(versions)s::smallint[])[array_position(%(platforms)s::text[], platform)]
ORDER BY car_id
LIMIT %(limit)s

-- name: existing_ids
SELECT id FROM parsed_cars WHERE id = ANY(%(ids)s::bigint[])

-- name: read_payloads
-- What a copy from an existing site left over is no platform's record.
SELECT car_id, car.platform, source_id, kind, coalesce(file_name, ''), payload_zstd, coalesce(fact_marks, ''),
       coalesce(table_defaults, '{}')::text
FROM raw_payloads JOIN parsed_cars AS car ON car.id = car_id
WHERE car_id = ANY(%(ids)s::bigint[]) AND NOT is_synthetic AND kind <> 'site_copy'
ORDER BY car_id, kind

-- name: keep_checksums
UPDATE raw_payloads AS old SET fact_marks = given.checksums
FROM unnest(%(ids)b::bigint[], %(kinds)b::text[], %(checksums)b::bytea[]) AS given (car_id, kind, checksums)
WHERE old.car_id = ANY(%(ids)b::bigint[]) AND (old.car_id, old.kind) = (given.car_id, given.kind)
    AND old.fact_marks IS DISTINCT FROM given.checksums

-- name: note_versions
UPDATE raw_payloads AS old SET adapter_version = today.version
FROM unnest(%(platforms)s::text[], %(versions)s::smallint[]) AS today (platform, version)
WHERE car_id = ANY(%(ids)s::bigint[]) AND old.platform = today.platform AND adapter_version <> today.version
