-- name: read_revs
SELECT rev FROM parsed_cars WHERE id = ANY(%(ids)b::bigint[])

-- name: read_pairs
-- One snapshot for the car, its card and its queue entry.
SELECT car.id AS car_id, car.rev AS car_rev,
       -- A subquery, since naming `car` whole would fetch every car's long values.
       CASE WHEN car.rev NOT IN (SELECT unnest(%(revs)b::bigint[]))
           THEN (SELECT car_json(newer) FROM parsed_cars AS newer WHERE newer.id = car.id)
       END AS newer_row,
       car.id IN (SELECT car_id FROM card_rebuild_outbox WHERE car_id = ANY(%(ids)b::bigint[])) AS is_queued,
       car.id IN (SELECT car_id FROM card_dead_letters WHERE car_id = ANY(%(ids)b::bigint[])) AS is_parked,
       card.rev, card.builder_version,
       CASE WHEN %(with_bytes)s THEN convert_to(card.card_feed::text, 'UTF8') END AS feed,
       CASE WHEN %(with_bytes)s THEN card.card_full END AS full_zstd
FROM parsed_cars AS car
LEFT JOIN card_projections AS card ON card.car_id = car.id AND card.car_id = ANY(%(ids)b::bigint[])
WHERE car.id = ANY(%(ids)b::bigint[])
ORDER BY car.id

-- name: activation
SELECT version, activated_at FROM card_builder

-- name: delete_impossible
-- A card cannot be newer than its car. One that claims so was tampered with, and would block every write.
DELETE FROM card_projections AS card
WHERE car_id = ANY(%(ids)b::bigint[]) AND rev > (SELECT rev FROM parsed_cars WHERE id = card.car_id)
