-- name: counts
SELECT count(*),
       count(card.car_id),
       count(*) FILTER (WHERE card.rev <> car.rev OR card.builder_version <> (SELECT version FROM card_builder)),
       (SELECT count(*) FROM card_rebuild_outbox),
       (SELECT count(*) FROM card_dead_letters)
FROM parsed_cars AS car
LEFT JOIN card_projections AS card ON card.car_id = car.id

-- name: coverage_by_range
SELECT car.id / %(range_ids)s,
       count(card.car_id),
       count(*) FILTER (
           WHERE (card.rev, card.builder_version) IS DISTINCT FROM (car.rev, (SELECT version FROM card_builder))
             AND attended.car_id IS NULL
       )
FROM parsed_cars AS car
LEFT JOIN card_projections AS card ON card.car_id = car.id
LEFT JOIN (SELECT car_id FROM card_rebuild_outbox UNION SELECT car_id FROM card_dead_letters) AS attended
    ON attended.car_id = car.id
WHERE car.id >= 0
GROUP BY 1
ORDER BY 1
