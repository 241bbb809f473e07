-- name: is_attended
-- A search worker renews the lease of every run that it carries.
SELECT EXISTS (SELECT FROM search_runs JOIN work_leases ON holder = run_id WHERE expires_at > now())

-- name: has_unfinished_run
SELECT EXISTS (
    SELECT FROM search_runs JOIN tazzz_dagster.runs USING (run_id)
    WHERE session_id = %(id)s AND status NOT IN ('SUCCESS', 'FAILURE', 'CANCELED')
)
