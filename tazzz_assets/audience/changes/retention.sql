-- name: has_old
SELECT (SELECT numbered_at FROM car_changes ORDER BY position OFFSET 1 LIMIT 1)
       < now() - make_interval(days => %(keep_days)s)

-- name: newest_old
SELECT coalesce(
    (SELECT min(position) - 1 FROM car_changes WHERE numbered_at >= now() - make_interval(days => %(keep_days)s)
        AND position > (SELECT min(position) FROM car_changes)),
    (SELECT max(position) FROM car_changes)
)

-- name: read_by_all
-- An alert that is created later starts at the head, or beyond it.
SELECT coalesce((SELECT min(position) FROM visitor_alerts), (SELECT max(position) FROM car_changes))

-- name: delete_entries
-- Oldest first, so that what is left never has a gap.
DELETE FROM car_changes
WHERE position < least(%(position)s, (SELECT min(position) FROM car_changes) + %(limit)s)

-- name: delete_facts
DELETE FROM car_change_facts
WHERE position < least(%(position)s, (SELECT min(position) FROM car_change_facts) + %(limit)s)

-- name: delete_departures
DELETE FROM visitor_alert_matches
WHERE ctid = ANY(ARRAY(
    SELECT ctid FROM visitor_alert_matches WHERE reason = 'left' AND position < %(position)s LIMIT %(limit)s
))
