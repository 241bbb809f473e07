-- name: keep_waiting
INSERT INTO waiting_attachments (platform, source_id, kind, listing) VALUES (%s, %s, %s, %s)
ON CONFLICT (platform, source_id, kind) DO UPDATE SET listing = excluded.listing, received_at = now()
WHERE waiting_attachments.listing <> excluded.listing

-- name: take_waiting
DELETE FROM waiting_attachments
WHERE (platform, source_id) IN (SELECT * FROM unnest(%(platforms)s::text[], %(source_ids)s::text[]))
RETURNING listing

-- name: keep_raw_payloads
-- A copy advert's payload never replaces that of the car's own advert.
INSERT INTO raw_payloads AS old (car_id, kind, is_copy, payload_zstd, platform, adapter_version, file_name, fact_marks)
SELECT * FROM unnest(
    %(car_ids)b::bigint[], %(kinds)b::text[], %(copies)b::boolean[], %(payloads)b::bytea[],
    %(platforms)b::text[], %(versions)b::smallint[], %(file_names)b::text[], %(marks)b::bytea[]
)
ON CONFLICT (car_id, kind) DO UPDATE
SET is_copy = excluded.is_copy, payload_zstd = excluded.payload_zstd, platform = excluded.platform,
    adapter_version = excluded.adapter_version, file_name = excluded.file_name, fact_marks = excluded.fact_marks
WHERE excluded.is_copy <= old.is_copy
    AND (excluded.adapter_version, excluded.fact_marks, excluded.payload_zstd)
        IS DISTINCT FROM (old.adapter_version, old.fact_marks, old.payload_zstd)
