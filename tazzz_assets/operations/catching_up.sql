-- name: is_marked
SELECT EXISTS (SELECT FROM catching_up)

-- name: is_queued
-- One statement reads both queues, since a car moves between them. A car that an enricher fails on does not count.
SELECT EXISTS (SELECT FROM card_rebuild_outbox WHERE car_id <= last_car_id)
    OR EXISTS (
        SELECT FROM enrichment_queue
        WHERE enricher = ANY(%(names)s::text[]) AND car_id <= last_car_id AND failed_attempts = 0
    )
FROM (SELECT max(last_car_id) AS last_car_id FROM catching_up) AS marked

-- name: end
DELETE FROM catching_up
