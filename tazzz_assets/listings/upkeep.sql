-- name: cars
SELECT reltuples FROM pg_class WHERE oid = 'parsed_cars'::regclass

-- name: vacuum_cars
VACUUM (SKIP_LOCKED, TRUNCATE false) parsed_cars, card_projections, raw_payloads

-- name: vacuum_queues
VACUUM (SKIP_LOCKED, TRUNCATE false) unnumbered_changes, card_rebuild_outbox, enrichment_queue
