-- name: set_timeouts
-- A client that freezes while a large result is on its way is not idle; the last setting covers it.
SELECT set_config('lock_timeout', '5s', true),
       set_config('statement_timeout', '60s', true),
       set_config('idle_in_transaction_session_timeout', %(silence_ms)s, true),
       set_config('tcp_user_timeout', %(silence_ms)s, true)

-- name: read_checkpoint
-- Work that is started again a day later starts from the beginning.
SELECT last_id FROM batch_checkpoints WHERE name = %(name)s AND reached_at > now() - interval '1 day'

-- name: write_checkpoint
INSERT INTO batch_checkpoints (name, last_id) VALUES (%(name)s, %(last_id)s)
ON CONFLICT (name) DO UPDATE SET last_id = excluded.last_id, reached_at = now()

-- name: delete_checkpoint
DELETE FROM batch_checkpoints WHERE name = %(name)s

-- name: end_frozen_copies
SELECT pg_terminate_backend(pid) FROM pg_stat_activity
WHERE datname = current_database() AND usename = current_user
    AND state = 'active' AND wait_event = 'ClientRead'
    AND starts_with(query, %(mark)s) AND query_start < now() - make_interval(secs => %(seconds)s)
