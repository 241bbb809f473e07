-- name: count_cards
-- When several callers find the count too old, one counts and the others go on with the last count.
UPDATE card_census SET taken_at = now(), (cars, cards, stale_cards, outbox_pending, parked_cars) = (
    {counts}
)
WHERE is_only_row = (
    SELECT is_only_row FROM card_census
    WHERE taken_at <= now() - make_interval(secs => %(max_age_seconds)s)
    FOR UPDATE SKIP LOCKED
)
RETURNING taken_at

-- name: read
-- The queues are counted live up to 10,000 rows, and beyond that taken from the last full count.
SELECT jsonb_build_object(
    'outbox_lag_seconds', round(greatest((
        {lag_seconds}
    ), 0)::numeric, 3),
    'outbox_pending', CASE WHEN pending < 10000 THEN pending ELSE greatest(pending, outbox_pending) END,
    'parked_cars', CASE WHEN parked < 10000 THEN parked ELSE greatest(parked, parked_cars) END,
    'cars', cars,
    'card_coverage_ratio', coalesce((cards - stale_cards)::float8 / nullif(cars, 0), 1),
    'card_fallback_ratio', (
        SELECT coalesce(sum(fallbacks) / nullif(sum(served), 0), 0)::float8
        FROM card_reads WHERE minute > now() - interval '5 minutes'
    ),
    'outbox_dead_rows', pg_stat_get_dead_tuples('card_rebuild_outbox'::regclass),
    'oldest_snapshot_age_seconds', (
        SELECT greatest(round(extract(epoch FROM now() - min(xact_start)), 3), 0) FROM pg_stat_activity
        WHERE datname = current_database() AND backend_type = 'client backend'
          AND coalesce(backend_xmin, backend_xid) IS NOT NULL
    ),
    -- This one also sees other users' sessions, replicas and prepared transactions.
    'oldest_snapshot_age_transactions', greatest(
        (SELECT max(greatest(age(backend_xmin), age(backend_xid))) FROM pg_stat_activity
         WHERE datname = current_database() OR datname IS NULL),
        (SELECT max(age(xmin)) FROM pg_replication_slots),
        (SELECT max(age(transaction)) FROM pg_prepared_xacts WHERE database = current_database()),
        0
    ),
    'database_connections', (SELECT numbackends FROM pg_stat_database WHERE datname = current_database()),
    'open_alerts', (SELECT count(*) FROM admin_alerts WHERE recovered_at IS NULL),
    'searches_running', running,
    'searches_queued', queued,
    'search_details_per_second', (
        SELECT round(count(DISTINCT car_id) / 60.0, 3) FROM search_results WHERE fetched_at > now() - interval '1 minute'
    ),
    'census_age_seconds', greatest(round(extract(epoch FROM now() - taken_at)), 0),
    'monitor_age_seconds', (SELECT round(extract(epoch FROM now() - max(measured_at))) FROM admin_metric_points),
    'suspended_platforms', (
        SELECT count(*) FROM platform_states
        WHERE is_enabled AND suspension_reason IS NOT NULL AND coalesce(suspended_until > now(), true)
    ),
    'rates_age_days', (SELECT moscow_today() - max(effective_on) FROM exchange_rates WHERE effective_on <= moscow_today()),
    'backup_age_seconds', (SELECT round(extract(epoch FROM now() - max(started_at))) FROM backups
        WHERE sha256 IS NOT NULL AND error IS NULL AND NOT is_copying),
    'import_age_seconds', round(extract(epoch FROM now() - (
        {last_good_import}
    )))
) || (
    SELECT jsonb_object_agg('alert_' || gauged, (
        SELECT count(*) FROM admin_alerts WHERE name = gauged AND recovered_at IS NULL
    ))
    FROM unnest({gauged_alerts}::text[]) AS gauged
)
FROM card_census,
     (SELECT count(*) AS pending FROM (SELECT FROM card_rebuild_outbox LIMIT 10000) AS entries) AS outbox,
     (SELECT count(*) AS parked FROM (SELECT FROM card_dead_letters LIMIT 10000) AS letters) AS dead,
     (SELECT count(*) FILTER (WHERE status = 'running') AS running, count(*) FILTER (WHERE status = 'queued') AS queued
      FROM search_sessions WHERE ended_at IS NULL AND deadline_at > now()) AS searches

-- name: record
WITH expired AS (
    DELETE FROM admin_metric_points WHERE (measured_at, name) IN (
        SELECT measured_at, name FROM admin_metric_points
        WHERE measured_at < now() - make_interval(days => %(keep_days)s)
        ORDER BY measured_at
        LIMIT 5000
    )
)
INSERT INTO admin_metric_points SELECT now(), * FROM unnest(%(names)s::text[], %(values)s::float8[])

-- name: import_outcomes
-- Imports of cars, each with why it failed. Some rejected rows among good ones are no failure.
SELECT id, source, finished_at, coalesce(finished_at, started_at) AS ended_at, CASE
    WHEN finished_at IS NULL THEN CASE WHEN NOT EXISTS (
        SELECT FROM pg_stat_activity WHERE pid = backend_pid AND coalesce(backend_start <= started_at, true)
    ) THEN 'it was interrupted' END
    WHEN (outcome ->> 'rejected')::bigint > 0 AND saved_count = 0
        THEN coalesce(outcome #>> '{first_rejects, 0, cause}', 'every row was rejected')
    ELSE coalesce(outcome ->> 'not_complete', outcome ->> 'not_retired', (
        SELECT (note ->> 'file') || ': ' || (note ->> 'cause')
        FROM jsonb_path_query(outcome, '$.first_rejects[*] ? (@.line == null && !(@.cause starts with "car "))') AS note
        WHERE outcome -> 'files' IS NOT NULL
        LIMIT 1
    ))
END AS failure, saved_count
FROM imports, LATERAL (
    SELECT coalesce(sum((outcome ->> counted)::bigint), 0) AS saved_count
    FROM unnest(ARRAY['created', 'updated', 'unchanged', 'waiting']) AS counted
) AS saved
WHERE source !~ '^(generate |cars reparse)'

-- name: last_good_import
SELECT finished_at FROM (
    {outcomes}
) AS outcomes WHERE finished_at IS NOT NULL AND failure IS NULL AND saved_count > 0 ORDER BY id DESC LIMIT 1
