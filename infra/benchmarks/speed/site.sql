-- name: end_sessions
-- A session reports its counts up to ten seconds late, or when it ends.
SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()

-- name: blocks
SELECT (sum(heap_blks_read) + sum(idx_blks_read) + sum(toast_blks_read) + sum(tidx_blks_read))::bigint,
       (sum(heap_blks_hit) + sum(idx_blks_hit) + sum(toast_blks_hit) + sum(tidx_blks_hit))::bigint
FROM pg_statio_user_tables

-- name: copied_columns
SELECT attname FROM pg_attribute
WHERE attrelid = %(table)s::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = '' AND attidentity <> 'a'
ORDER BY attnum
