-- name: is_new
picked.first_seen_at > now() - interval '24 hours'

-- name: cache_age_days
-- The time is clamped, since a sighting set by hand may be infinite or in the future.
date_part('day', now() - least(greatest(picked.last_seen_at, 'epoch'), now()))::integer

-- name: old_rates_date
-- A subquery is computed once a statement, not once a car.
SELECT CASE WHEN effective_on < moscow_today() - {max_rates_age_days} THEN effective_on END
FROM exchange_rates WHERE effective_on <= moscow_today() ORDER BY effective_on DESC LIMIT 1

-- name: is_favorite
EXISTS (SELECT FROM visitor_favorites WHERE visitor_id = %(reader_visitor_id)s AND car_id = picked.id)

-- name: owner
SELECT to_json(own)::text FROM (
    SELECT state, rejection_reason, facts FROM visitor_listings
    WHERE visitor_id = %(reader_visitor_id)s AND car_id = picked.id
) AS own

-- name: carrier_package_rub
SELECT delivery_price_rub(%(reader_delivery_city)s)
