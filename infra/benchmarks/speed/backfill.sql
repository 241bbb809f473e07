-- name: alter_bytes
-- With a space before its last brace a card is still served, and the backfill rewrites it.
UPDATE card_projections SET card_feed = (left(card_feed::text, -1) || ' }')::json
WHERE car_id BETWEEN %(first_id)s AND %(last_id)s

-- name: forget_progress
DELETE FROM batch_checkpoints

-- name: now
SELECT now()

-- name: has_begun
SELECT built_at > %(since)s FROM card_projections ORDER BY car_id LIMIT 1

-- name: rewritten
SELECT count(*) FROM card_projections WHERE built_at BETWEEN %(since)s AND %(until)s

-- name: move_rates
INSERT INTO exchange_rates (currency, effective_on, rub_per_unit)
SELECT DISTINCT ON (currency) currency, moscow_today(), rub_per_unit * %(factor)s::numeric
FROM exchange_rates
WHERE effective_on <= moscow_today()
ORDER BY currency, effective_on DESC
ON CONFLICT (currency, effective_on) DO UPDATE SET rub_per_unit = excluded.rub_per_unit
