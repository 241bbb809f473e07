-- name: daily_changes
-- A change lies between the first points of two days in a row; a gap shares its change among its days.
SELECT change FROM (
    SELECT (value - lag(value) OVER days) / (day - lag(day) OVER days) AS change
    FROM (
        SELECT DISTINCT ON (1) (measured_at AT TIME ZONE 'UTC')::date AS day, value
        FROM admin_metric_points
        WHERE name = %(name)s AND measured_at > now() - make_interval(days => %(days)s + 1)
        ORDER BY 1, measured_at
    ) AS points
    WINDOW days AS (ORDER BY day)
) AS changes
WHERE change IS NOT NULL

-- name: daily_sightings
-- Each whole day since the first sighting, with the days that saw no new car.
-- An old export brings sightings of years ago, which are no history of this site.
WITH ages AS (
    SELECT least(floor(extract(epoch FROM now() - first_seen_at) / 86400), %(days)s)::int AS age, count(*) AS cars
    FROM parsed_cars WHERE first_seen_at BETWEEN now() - make_interval(days => 2 * %(days)s) AND now() GROUP BY 1
)
SELECT coalesce(cars, 0)::float8
FROM generate_series(0, (SELECT max(age) - 1 FROM ages)) AS age LEFT JOIN ages USING (age)

-- name: record_disk_use
-- It is dated midnight: the age of the newest point must go on telling whether the monitor lives.
INSERT INTO admin_metric_points VALUES (date_trunc('day', now(), 'UTC'), %(name)s, %(value)s)
ON CONFLICT DO NOTHING

-- name: sizes
SELECT (SELECT count(*) FROM parsed_cars) AS cars,
       pg_database_size(current_database()) AS database_bytes,
       -- What grows with the cars: their table, their cards, and whatever refers to them.
       (SELECT sum(pg_total_relation_size(owned))::bigint FROM (
            SELECT conrelid FROM pg_constraint WHERE confrelid = 'parsed_cars'::regclass
            UNION SELECT unnest(ARRAY['parsed_cars', 'card_projections']::regclass[])
        ) AS tables (owned)) AS cars_bytes,
       -- What visitors read, which leaves out the cars' TOAST.
       pg_relation_size('parsed_cars') + pg_indexes_size('parsed_cars')
           + pg_total_relation_size('card_projections') AS hot_bytes,
       pg_size_bytes(current_setting('shared_buffers')) AS buffers_bytes,
       pg_size_bytes(current_setting('effective_cache_size')) AS cache_bytes,
       (SELECT count(*) FROM card_projections) AS cards

-- name: largest_tables
SELECT relname::text AS name, pg_total_relation_size(relid) AS bytes FROM pg_stat_user_tables ORDER BY 2 DESC, 1 LIMIT 8
