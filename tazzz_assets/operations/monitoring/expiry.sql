-- name: has_old
SELECT EXISTS (SELECT FROM {table} WHERE {time} < %(cutoff)s)

-- name: delete
-- The time is asked again of the locked row, which a writer may have renewed meanwhile.
DELETE FROM {table}
WHERE ctid = ANY(ARRAY(SELECT ctid FROM {table} WHERE {time} < %(cutoff)s LIMIT %(limit)s)) AND {time} < %(cutoff)s

-- name: renew_used_calls
-- The inputs that the enrichers photos and free_text give their calls.
UPDATE call_results SET used_at = now()
WHERE used_at < %(cutoff)s AND input_sha256 = ANY(ARRAY(
    SELECT sha256(convert_to(input, 'UTF8'))
    FROM parsed_cars,
        unnest(photos || ARRAY[description, inspection ->> 'comment', diagnosis ->> 'comment']) AS input
    WHERE id = ANY(%(ids)s::bigint[]) AND input IS NOT NULL
))
