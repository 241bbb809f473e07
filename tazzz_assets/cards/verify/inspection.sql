-- name: car
SELECT to_json(car), card.built_at,
       (card.rev, card.builder_version) IS NOT DISTINCT FROM (car.rev, (SELECT version FROM card_builder)),
       card.card_full, parked.error
FROM parsed_cars AS car
LEFT JOIN card_projections AS card ON card.car_id = car.id
LEFT JOIN card_dead_letters AS parked ON parked.car_id = car.id
WHERE car.id = %(id)s

-- name: raw_payloads
SELECT kind, payload_zstd FROM raw_payloads WHERE car_id = %(id)s ORDER BY kind
