-- name: set_status
WITH locked AS (
    SELECT id FROM parsed_cars
    WHERE id = ANY(%(ids)s::bigint[]) AND status NOT IN (%(status)s, 'draft') AND corrections -> 'status' IS NULL
    ORDER BY id
    FOR NO KEY UPDATE
)
UPDATE parsed_cars SET status = %(status)s, status_seen_at = coalesce(%(observed_at)s, clock_timestamp())
WHERE id = ANY(ARRAY(SELECT id FROM locked)) RETURNING id
