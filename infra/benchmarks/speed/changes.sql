-- name: change
UPDATE parsed_cars SET mileage_km = coalesce(mileage_km, 0) + 1 WHERE id = %(car_id)s RETURNING rev

-- name: stored_revs
SELECT car_id, rev FROM card_projections WHERE car_id = ANY(%(ids)s::bigint[])
