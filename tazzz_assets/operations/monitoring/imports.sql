-- name: judged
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

-- name: last_good
SELECT finished_at FROM (
    {judged}
) AS judged WHERE finished_at IS NOT NULL AND failure IS NULL AND saved_count > 0 ORDER BY id DESC LIMIT 1

-- name: failures
-- The last attempt at each source, the latest first.
SELECT source, failure FROM (
    SELECT DISTINCT ON (source) * FROM (
        {judged}
    ) AS judged
    WHERE ended_at > now() - make_interval(secs => %(seconds)s) AND (finished_at IS NOT NULL OR failure IS NOT NULL)
    ORDER BY source, id DESC
) AS last WHERE failure IS NOT NULL ORDER BY id DESC

-- name: hours_without
-- Without any, counted from when this database was made.
SELECT extract(epoch FROM now() - coalesce((
    {last_good}
), (SELECT min(applied_at) FROM tazzz_migrations)))::float8 / 3600
