-- name: bases_in_use
-- Each distinct basis with its earliest last day: one index probe a basis, however many cars share it.
WITH RECURSIVE bases AS (
    (SELECT price_basis, price_valid_until FROM parsed_cars ORDER BY price_basis, price_valid_until LIMIT 1)
    UNION ALL
    SELECT following.* FROM bases, LATERAL (
        SELECT price_basis, price_valid_until FROM parsed_cars
        WHERE price_basis > bases.price_basis
        ORDER BY price_basis, price_valid_until LIMIT 1
    ) AS following
)
SELECT price_basis, price_valid_until FROM bases
UNION ALL
-- Null, where a car is not priced yet, comes last.
(SELECT price_basis, price_valid_until FROM parsed_cars ORDER BY price_basis DESC, price_valid_until DESC LIMIT 1)

-- name: find_neglected
SELECT id FROM parsed_cars AS car
WHERE (price_basis IS NULL OR price_basis = ANY(%(outdated)s::text[])
       OR price_basis = ANY(%(in_use)s::text[]) AND price_valid_until < %(today)s)
  AND NOT EXISTS (SELECT FROM card_rebuild_outbox WHERE car_id = car.id)
  AND NOT EXISTS (SELECT FROM card_dead_letters WHERE car_id = car.id)
LIMIT 1

-- name: next_outdated
SELECT id FROM parsed_cars
WHERE (price_basis IS NULL OR price_basis = ANY(%(outdated)s::text[])
       OR price_basis = ANY(%(in_use)s::text[]) AND price_valid_until < %(today)s)
  AND id > %(after_id)s
ORDER BY id
LIMIT %(limit)s

-- name: read_bases
SELECT id, price_basis, price_valid_until FROM parsed_cars WHERE id = ANY(%(ids)b::bigint[])

-- name: read_with_cards
-- The cars whose card is current: the few columns that pricing reads, and the card.
SELECT to_json(priced)::text, convert_to(card.card_feed::text, 'UTF8'), card.card_full
FROM parsed_cars AS car
CROSS JOIN LATERAL (SELECT {columns}) AS priced
JOIN card_projections AS card ON card.car_id = ANY(%(ids)b::bigint[])
    AND (card.car_id, card.rev, card.builder_version) = (car.id, car.rev, %(version)s)
WHERE car.id = ANY(%(ids)b::bigint[])
ORDER BY car.id
