-- name: change
UPDATE parsed_cars SET mileage_km = coalesce(mileage_km, 0) + 1 WHERE id = %(car_id)s RETURNING rev

-- name: stored_revs
SELECT car_id, rev FROM card_projections WHERE car_id = ANY(%(ids)s::bigint[])

-- name: last_rev
SELECT last_value FROM car_revisions

-- name: forget_progress
DELETE FROM batch_checkpoints

-- name: has_begun
SELECT built_at > %(since)s FROM card_projections ORDER BY car_id LIMIT 1

-- name: count_rewritten
SELECT count(*) FROM card_projections WHERE built_at BETWEEN %(since)s AND %(until)s

-- name: move_rates
INSERT INTO exchange_rates (currency, effective_on, rub_per_unit)
SELECT DISTINCT ON (currency) currency, moscow_today(), rub_per_unit * %(factor)s::numeric
FROM exchange_rates
WHERE effective_on <= moscow_today()
ORDER BY currency, effective_on DESC
ON CONFLICT (currency, effective_on) DO UPDATE SET rub_per_unit = excluded.rub_per_unit
