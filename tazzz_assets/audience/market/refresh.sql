-- name: count_changes
-- Unlike the sequence of revisions, this moves only at a commit, and for a deletion too.
SELECT (SELECT max(position) FROM car_changes) + (SELECT count(*) FROM unnumbered_changes)

-- name: hold
SELECT pg_advisory_xact_lock(hashtextextended('market:' || %(asset)s, 0))

-- name: record
INSERT INTO market_refreshes (asset, refreshed_at, active_cars, changes_count, marks_state)
SELECT %(asset)s, now(), count(*), %(changes_count)s, %(marks_state)s FROM parsed_cars WHERE status = 'active'
ON CONFLICT (asset) DO UPDATE
SET (refreshed_at, active_cars, changes_count, marks_state)
  = (excluded.refreshed_at, excluded.active_cars, excluded.changes_count, excluded.marks_state)

-- name: last
SELECT date_part('epoch', now() - refreshed_at), active_cars, changes_count, marks_state
FROM market_refreshes WHERE asset = %(asset)s

-- name: has_active_cars
SELECT FROM parsed_cars WHERE status = 'active' LIMIT 1
