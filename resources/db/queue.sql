-- name: return_due
-- Waiting items and lapsed leases are requeued here, so `claim` never reads past an item that is not due.
-- A first lapse may be the fault of any item in the batch, and only makes a suspect.
-- A suspect runs alone, so its lapse counts.
UPDATE {table} AS item
SET state = CASE
        WHEN state = 'processing' AND is_suspect AND attempts + 1 >= %(max_attempts)s THEN 'parked'
        ELSE 'pending'
    END,
    attempts = attempts + (state = 'processing' AND is_suspect)::integer,
    last_error = CASE WHEN state = 'processing' THEN %(lapse_error)s ELSE last_error END,
    is_suspect = is_suspect OR state = 'processing',
    claim_token = NULL,
    due_at = NULL
WHERE id = ANY(ARRAY(
    SELECT id FROM {table}
    WHERE due_at <= statement_timestamp() AND state IN ('processing', 'waiting')
    ORDER BY due_at LIMIT 1000
    FOR NO KEY UPDATE SKIP LOCKED
))

-- name: claim
WITH head AS MATERIALIZED (
    SELECT id, is_suspect, row_number() OVER () AS place
    FROM (
        SELECT item.id, item.is_suspect FROM {table} AS item
        WHERE item.state = 'pending' AND (%(queue_takes_suspects)s OR NOT item.is_suspect) AND ({condition})
        ORDER BY {order} LIMIT %(queue_limit)s
        FOR NO KEY UPDATE OF item SKIP LOCKED
    ) AS locked
), chosen AS (
    SELECT array_agg(id ORDER BY place) AS ids FROM head
    WHERE place = 1 OR NOT (is_suspect OR (SELECT is_suspect FROM head WHERE place = 1))
)
UPDATE {table} AS item
SET state = 'processing',
    claim_token = gen_random_uuid(),
    due_at = statement_timestamp() + make_interval(secs => %(queue_lease_seconds)s)
WHERE item.id = ANY((SELECT ids FROM chosen)::bigint[])
RETURNING array_position((SELECT ids FROM chosen), item.id),
    item.id, item.claim_token, item.attempts, item.is_suspect, {columns}

-- name: renew
-- A locked row is being finished, or gets the next renewal; waiting for it could deadlock with its worker.
WITH renewed AS (
    UPDATE {table} SET due_at = statement_timestamp() + make_interval(secs => %(seconds)s)
    WHERE id = ANY(ARRAY(
        SELECT id FROM {table} WHERE id = ANY(%(ids)s::bigint[]) AND claim_token = ANY(%(tokens)s::uuid[])
        FOR NO KEY UPDATE SKIP LOCKED
    ))
)
SELECT id FROM {table} WHERE id = ANY(%(ids)s::bigint[]) AND claim_token = ANY(%(tokens)s::uuid[])

-- name: finish
UPDATE {table} SET state = 'done', claim_token = NULL, due_at = NULL, last_error = NULL, is_suspect = false
WHERE id = ANY(%(ids)s::bigint[]) AND claim_token = ANY(%(tokens)s::uuid[])
RETURNING id

-- name: delete
DELETE FROM {table} WHERE id = ANY(%(ids)s::bigint[]) AND claim_token = ANY(%(tokens)s::uuid[])
RETURNING id

-- name: put_back
UPDATE {table}
SET state = %(state)s,
    due_at = CASE WHEN %(state)s = 'waiting' THEN statement_timestamp() + make_interval(secs => %(seconds)s) END,
    attempts = attempts + %(attempts)s,
    last_error = coalesce(%(error)s, last_error),
    claim_token = NULL
WHERE id = ANY(%(ids)s::bigint[]) AND claim_token = ANY(%(tokens)s::uuid[])
RETURNING id

-- name: replay
UPDATE {table} AS item
SET state = 'pending', attempts = 0, is_suspect = false, last_error = NULL, claim_token = NULL, due_at = NULL
WHERE item.state = ANY(%(queue_states)s::text[]) AND ({condition})
