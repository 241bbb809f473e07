-- name: count_outdated
SELECT count(*)
FROM parsed_cars AS car
LEFT JOIN card_projections AS card ON card.car_id = car.id AND card.car_id BETWEEN %(first_id)s AND %(last_id)s
WHERE car.id BETWEEN %(first_id)s AND %(last_id)s
  AND (card.rev, card.builder_version) IS DISTINCT FROM (car.rev, (SELECT version FROM card_builder))
