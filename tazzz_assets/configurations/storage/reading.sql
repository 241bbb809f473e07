-- name: read
-- A dictionary travels only to a process that lacks it.
SELECT sheet.config_car_id, sheet.source, sheet.rev, sheet.slim_zstd, sheet.slim_dictionary,
    (
        SELECT content FROM configuration_dictionaries
        WHERE digest = sheet.slim_dictionary AND sheet.slim_dictionary <> ALL(%(cached_dictionaries)s::bytea[])
    ),
    convert_to(sheet.config_json, 'UTF8'), convert_to(sheet.properties_json, 'UTF8'),
    convert_to(sheet.config_json_ru, 'UTF8'), convert_to(sheet.properties_json_ru, 'UTF8')
FROM ({selection}) AS selected
JOIN car_configurations AS sheet USING (config_car_id, source)

-- name: by_keys
SELECT * FROM unnest(%(config_car_ids)s::bigint[], %(sources)s::text[]) AS given (config_car_id, source)
