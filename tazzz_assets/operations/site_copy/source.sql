-- name: set_up_transaction
-- The settings are local: behind a pooler, a session's would pass on to the site's own queries.
-- The formats fix the text of a row, and with it its digest.
SELECT set_config('statement_timeout', '60s', true),
       set_config('lock_timeout', '5s', true),
       set_config('idle_in_transaction_session_timeout', '30s', true),
       set_config('row_security', 'off', true),
       set_config('TimeZone', %(time_zone)s, true),
       set_config('DateStyle', 'ISO, YMD', true),
       set_config('IntervalStyle', 'postgres', true),
       set_config('extra_float_digits', '1', true),
       set_config('bytea_output', 'hex', true)

-- name: hold_token
SELECT pg_advisory_xact_lock(%(high)s::integer, %(low)s::integer)

-- name: find_token
SELECT pid FROM pg_locks
WHERE locktype = 'advisory' AND (classid::bigint, objid::bigint) = (%(high)s, %(low)s)
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())

-- name: find_table
SELECT class.oid, nspname AS schema, reltuples::bigint AS rows
FROM pg_class AS class JOIN pg_namespace ON pg_namespace.oid = relnamespace
WHERE relname = %(table)s AND relkind IN ('r', 'p', 'v', 'm', 'f')
    AND coalesce(nspname = %(schema)s::text, pg_table_is_visible(class.oid))

-- name: list_columns
SELECT attname AS name, base.typname AS base_type, base.typcategory::text AS category,
    format_type(atttypid, atttypmod) AS shown_type
FROM pg_attribute
JOIN pg_type AS own ON own.oid = atttypid
JOIN pg_type AS base ON base.oid = coalesce(nullif(own.typbasetype, 0), own.oid)
WHERE attrelid = %(oid)s::oid AND attnum > 0 AND NOT attisdropped
ORDER BY attnum

-- name: key_of_text
CASE WHEN {column}::text ~ '^\s*\d{{1,18}}(\.0*)?\s*$' THEN {column}::text::numeric::bigint END

-- name: count_rows
SELECT count(*) AS rows FROM {table}

-- name: survey_keys
SELECT (SELECT min({key}) FROM {table}) AS first_key, (SELECT max({key}) FROM {table}) AS last_key,
       (SELECT count(*) FROM {table} WHERE {key} IS NULL) AS keyless_rows

-- name: scan
-- Only digests cross the network. OFFSET 0 has each row turned into text once.
SELECT key, md5(string_agg(digest, '' ORDER BY digest)) AS digest, sum(size_bytes)::bigint AS size_bytes
FROM (
    SELECT key, md5(whole) AS digest, octet_length(whole) AS size_bytes
    FROM (
        SELECT {key} AS key, ROW({columns})::text AS whole FROM {table}
        WHERE {key} > {after} AND {key} <= (
            SELECT max(key) FROM (
                SELECT {key} AS key FROM {table} WHERE {key} > {after} AND {key} <= {last} ORDER BY 1 LIMIT {limit}
            ) AS next_keys
        )
        OFFSET 0
    ) AS texts
) AS digests
GROUP BY key
ORDER BY key

-- name: fetch
SELECT {key} AS key, md5(ROW({columns})::text) AS digest, {cells} FROM {table} WHERE {key} = ANY({keys}::bigint[])

-- name: find_keys
SELECT {key} AS key FROM {table} WHERE {key} = ANY({keys}::bigint[])
