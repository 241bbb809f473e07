-- name: is_at_rest
SELECT EXISTS (SELECT FROM {schema}.job_ticks WHERE timestamp > to_timestamp(%(since)s) AT TIME ZONE 'UTC')
   AND NOT EXISTS (SELECT FROM {schema}.runs WHERE status NOT IN ('SUCCESS', 'FAILURE', 'CANCELED'))
