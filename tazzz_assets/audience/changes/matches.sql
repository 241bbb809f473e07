-- name: page
SELECT position, car_id, reason, found_at, previous_amount::float8, price_amount::float8, price_currency
FROM visitor_alert_matches AS match
WHERE alert_id = %(alert_id)s AND reason <> 'left' AND position < coalesce(%(before)s::bigint, position + 1)
  AND (SELECT status FROM parsed_cars WHERE id = match.car_id) = 'active'
ORDER BY position DESC
LIMIT %(limit)s
