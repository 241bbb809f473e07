-- name: queue_matching
WITH turned_on AS (SELECT name FROM enrichers FOR KEY SHARE)
INSERT INTO enrichment_queue (enricher, car_id)
SELECT need.enricher, id
FROM parsed_cars, LATERAL (VALUES {needs}) AS need (enricher, is_needed)
WHERE id = ANY(%(ids)s::bigint[]) AND need.is_needed
ORDER BY id
ON CONFLICT DO NOTHING

-- name: end_waits
UPDATE enrichment_queue SET failed_attempts = 0, not_before = now(), failed_on = NULL
WHERE car_id = ANY(%(ids)s::bigint[]) AND failed_on IS NOT NULL
    AND failed_on <> (SELECT CASE enricher {digests} END FROM parsed_cars WHERE id = car_id)

-- name: lock_enabled
SELECT pg_advisory_lock_shared(hashtextextended('enricher ' || %(name)s, 0))

-- name: unlock_enabled
SELECT pg_advisory_unlock_shared(hashtextextended('enricher ' || %(name)s, 0))

-- name: turn_on_only
WITH turned_off AS (
    DELETE FROM enrichers
    WHERE CASE WHEN name <> ALL(%(names)s::text[])
        THEN pg_try_advisory_xact_lock(hashtextextended('enricher ' || name, 0)) END
)
INSERT INTO enrichers (name) SELECT unnest(%(names)s::text[]) ON CONFLICT DO NOTHING

-- name: any_to_turn_off
SELECT EXISTS (
    SELECT FROM enrichers
    WHERE CASE WHEN name <> ALL(%(names)s::text[])
        THEN pg_try_advisory_xact_lock(hashtextextended('enricher ' || name, 0)) END
)

-- name: turn_on
INSERT INTO enrichers (name) VALUES (%(name)s) ON CONFLICT DO NOTHING

-- name: swept_inputs
SELECT swept_inputs FROM enrichers WHERE name = %(name)s

-- name: next_due_ids
SELECT car_id FROM enrichment_queue
WHERE enricher = %(name)s AND car_id > %(after_id)s AND not_before <= now()
ORDER BY car_id
LIMIT %(limit)s

-- name: in_backoff
SELECT FROM enrichers WHERE name = %(name)s AND resting_until > now()

-- name: is_large_and_empty
SELECT pg_total_relation_size('enrichment_queue') > %(bytes)s AND NOT EXISTS (SELECT FROM enrichment_queue)

-- name: vacuum
VACUUM (SKIP_LOCKED, INDEX_CLEANUP on, TRUNCATE true) enrichment_queue

-- name: is_cut_to_nothing
SELECT pg_relation_size('enrichment_queue') = 0

-- name: reindex_at_once
LOCK enrichment_queue NOWAIT;
REINDEX TABLE enrichment_queue
