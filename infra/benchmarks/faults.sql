-- name: any_run
SELECT FROM {dagster}.runs LIMIT 1

-- name: work_left
SELECT FROM {dagster}.runs WHERE status NOT IN ('SUCCESS', 'FAILURE', 'CANCELED')
UNION ALL SELECT FROM card_rebuild_outbox
UNION ALL SELECT FROM enrichment_queue
LIMIT 1

-- name: running_drain
SELECT FROM {dagster}.runs WHERE pipeline_name = 'drain_cards' AND status = 'STARTED'

-- name: tick_since
SELECT FROM {dagster}.job_ticks WHERE timestamp > to_timestamp(%(since)s) AT TIME ZONE 'UTC' LIMIT 1

-- name: stored_card
SELECT FROM card_projections WHERE car_id = %(car_id)s AND rev >= %(rev)s

-- name: card_mileages
SELECT car_id, (card_feed ->> 'mileage_km')::int AS mileage_km FROM card_projections WHERE car_id = ANY(%(ids)s)

-- name: car_mileages
SELECT id AS car_id, mileage_km FROM parsed_cars WHERE id = ANY(%(ids)s)
