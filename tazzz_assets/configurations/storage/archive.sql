-- name: read_dictionary
SELECT content FROM configuration_dictionaries WHERE digest = %s

-- name: newest_dictionary
SELECT digest, sampled_rows FROM configuration_dictionaries
WHERE purpose = %s AND sampled_rows > 0
ORDER BY trained_at DESC LIMIT 1

-- name: add_dictionary
INSERT INTO configuration_dictionaries (digest, purpose, content, sampled_rows) VALUES (%s, %s, %b, %s)
ON CONFLICT DO NOTHING

-- name: put_entry
INSERT INTO configuration_archive (config_car_id, source, digest, dictionary, texts_zstd)
VALUES (%(config_car_id)s, %(source)s, %(digest)s, %(dictionary)s, %(texts_zstd)b)
ON CONFLICT (config_car_id, source, digest) DO UPDATE
SET (dictionary, texts_zstd) = (excluded.dictionary, excluded.texts_zstd)
WHERE configuration_archive.texts_zstd <> excluded.texts_zstd

-- name: read_entry
SELECT digest, dictionary, texts_zstd FROM configuration_archive
WHERE (config_car_id, source) = (%(config_car_id)s, %(source)s) AND digest = ANY(%(digests)s::uuid[])

-- name: delete_superseded
DELETE FROM configuration_archive AS entry USING car_configurations AS sheet
WHERE (sheet.config_car_id, sheet.source) = (%(config_car_id)s, %(source)s)
    AND (entry.config_car_id, entry.source) = (sheet.config_car_id, sheet.source)
    AND array_position(sheet.originals, entry.digest) IS NULL
