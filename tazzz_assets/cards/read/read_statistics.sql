-- name: record
-- The main INSERT runs first and locks its rows in one order, so workers cannot deadlock.
-- The LIMIT keeps a long backlog of expired rows from making one flush slow.
WITH expired AS (
    DELETE FROM card_reads WHERE (minute, surface) IN (
        SELECT minute, surface FROM card_reads
        WHERE minute < now() - make_interval(days => %(retention_days)s)
        ORDER BY minute LIMIT 200
        FOR UPDATE SKIP LOCKED
    )
), differences AS (
    INSERT INTO card_differences AS old (minute, surface, field, mismatched, sample_car_ids)
    SELECT date_trunc('minute', now()), surface, field, mismatched, car_ids
    FROM json_to_recordset(%(differences)s) AS given (surface text, field text, mismatched bigint, car_ids bigint[])
    ON CONFLICT (minute, surface, field) DO UPDATE
    SET mismatched = old.mismatched + excluded.mismatched,
        sample_car_ids = ARRAY(
            SELECT DISTINCT unnest(old.sample_car_ids || excluded.sample_car_ids) ORDER BY 1 LIMIT %(sample_cars)s
        )
)
INSERT INTO card_reads AS old (minute, surface, served, fallbacks, compared, mismatched, uncompared)
SELECT date_trunc('minute', now()), surface, coalesce(served, 0), coalesce(fallbacks, 0),
       coalesce(compared, 0), coalesce(mismatched, 0), coalesce(uncompared, 0)
FROM json_populate_recordset(NULL::card_reads, %(reads)s)
ORDER BY surface
ON CONFLICT (minute, surface) DO UPDATE
SET served = old.served + excluded.served,
    fallbacks = old.fallbacks + excluded.fallbacks,
    compared = old.compared + excluded.compared,
    mismatched = old.mismatched + excluded.mismatched,
    uncompared = old.uncompared + excluded.uncompared
