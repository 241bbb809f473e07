-- name: sources
SELECT platform, kind FROM raw_payloads WHERE platform IS NOT NULL
GROUP BY platform, kind HAVING count(*) >= %(min_rows)s ORDER BY platform, kind

-- name: latest_payloads
SELECT payload_zstd AS frame FROM raw_payloads
WHERE (platform, kind) = (%(platform)s, %(kind)s) ORDER BY car_id DESC LIMIT %(limit)s

-- name: read_cards
SELECT car_id, card_full AS frame FROM card_projections WHERE car_id = ANY(%(ids)s::bigint[])

-- name: read_payloads
SELECT car_id, platform, kind, payload_zstd AS frame FROM raw_payloads WHERE car_id = ANY(%(ids)s::bigint[])

-- name: replace_cards
-- A row that is locked, or has changed since it was read, is another writer's.
WITH free AS MATERIALIZED (
    SELECT car_id FROM card_projections WHERE car_id = ANY(%(ids)b::bigint[]) FOR NO KEY UPDATE SKIP LOCKED
)
UPDATE card_projections AS card SET card_full = given.new_frame
FROM unnest(%(ids)b::bigint[], %(olds)b::bytea[], %(news)b::bytea[]) AS given (car_id, old_frame, new_frame)
WHERE card.car_id = ANY(ARRAY(SELECT car_id FROM free))
    AND (card.car_id, card.card_full) = (given.car_id, given.old_frame)
RETURNING length(given.old_frame) - length(given.new_frame)

-- name: replace_payloads
WITH free AS MATERIALIZED (
    SELECT car_id, kind FROM raw_payloads WHERE car_id = ANY(%(ids)b::bigint[]) FOR NO KEY UPDATE SKIP LOCKED
)
UPDATE raw_payloads AS payload SET payload_zstd = given.new_frame
FROM unnest(%(ids)b::bigint[], %(kinds)b::text[], %(olds)b::bytea[], %(news)b::bytea[])
    AS given (car_id, kind, old_frame, new_frame)
JOIN free USING (car_id, kind)
WHERE payload.car_id = ANY(%(ids)b::bigint[])
    AND (payload.car_id, payload.kind, payload.payload_zstd) = (given.car_id, given.kind, given.old_frame)
RETURNING length(given.old_frame) - length(given.new_frame)
