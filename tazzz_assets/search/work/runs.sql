-- name: without_a_live_run
SELECT id FROM search_sessions AS search
WHERE ended_at IS NULL AND status = 'running' AND NOT EXISTS (
    SELECT FROM search_runs JOIN work_leases ON holder = run_id WHERE session_id = search.id AND expires_at > now()
)
ORDER BY id

-- name: assign
WITH earlier AS (SELECT run_id FROM search_runs WHERE session_id = %(id)s)
INSERT INTO search_runs AS old (session_id, run_id) VALUES (%(id)s, %(run_id)s)
ON CONFLICT (session_id) DO UPDATE SET run_id = excluded.run_id, run_number = old.run_number + 1
RETURNING run_number, (SELECT run_id FROM earlier) AS earlier_run_id

-- name: searches_of_runs
SELECT run_id, session_id, ended_at IS NULL AS is_open
FROM search_runs JOIN search_sessions ON id = session_id
WHERE run_id = ANY(%(run_ids)s::text[])
