-- name: known_digests
-- Only the keys whose every sheet is still here count.
SELECT config_car_id, min(row_digest::text)::uuid
FROM site_copy_sheets LEFT JOIN car_configurations AS sheet USING (config_car_id, source)
WHERE config_car_id = ANY(%(ids)s::bigint[])
GROUP BY config_car_id
HAVING count(sheet.id) = count(*)

-- name: stored_texts
SELECT config_car_id, source, texts_digest
FROM car_configurations LEFT JOIN site_copy_sheets USING (config_car_id, source)
WHERE config_car_id = ANY(%(ids)s::bigint[])

-- name: count_uncopied
SELECT count(*) FROM car_configurations LEFT JOIN site_copy_sheets USING (config_car_id, source)
WHERE texts_digest IS NULL

-- name: forget_copied
DELETE FROM site_copy_sheets WHERE config_car_id = ANY(%(ids)s::bigint[])

-- name: note_copied
INSERT INTO site_copy_sheets VALUES (%s, %s, %s, %s, %s)
