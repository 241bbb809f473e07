-- name: daemon_age
-- Dagster stores these times without a zone; its sessions are in UTC.
SELECT extract(epoch FROM (now() AT TIME ZONE 'UTC') - min(timestamp))
FROM tazzz_dagster.daemon_heartbeats
WHERE daemon_type IN ('SENSOR', 'SCHEDULER', 'QUEUED_RUN_COORDINATOR')

-- name: monitor_age
SELECT extract(epoch FROM now() - max(measured_at)) FROM admin_metric_points

-- name: statement_age
SELECT extract(epoch FROM now() - max(state_change))
FROM pg_stat_activity
WHERE datname = current_database() AND application_name = %(name)s
