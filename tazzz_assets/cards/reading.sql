-- name: page
-- CASE is lazy: the wide row and its TOAST are read only for a card that is stale or missing.
-- The LIMIT keeps the join to one index lookup a car.
SELECT id, sort_key, first_seen_at > now() - interval '24 hours', convert_to(card.card_feed::text, 'UTF8'),
       CASE WHEN card.car_id IS NULL THEN (SELECT to_json(car)::text FROM parsed_cars AS car WHERE car.id = picked.id) END
FROM ({picked}) AS picked
LEFT JOIN LATERAL (
    SELECT car_id, card_feed FROM card_projections
    WHERE car_id = picked.id AND rev = picked.rev AND builder_version = %(version)s
    LIMIT 1
) AS card ON true
ORDER BY {order}

-- name: full_card
SELECT car.id, NULL, car.first_seen_at > now() - interval '24 hours', card.card_full,
       CASE WHEN card.car_id IS NULL THEN (SELECT to_json(wide)::text FROM parsed_cars AS wide WHERE wide.id = car.id) END
FROM parsed_cars AS car
LEFT JOIN card_projections AS card ON (card.car_id, card.rev, card.builder_version) = (car.id, car.rev, %(version)s)
WHERE car.id = %(id)s
