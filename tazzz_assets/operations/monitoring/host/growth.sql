-- name: daily_changes
-- Between the first points of days in a row; a gap shares its change among its days.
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

-- name: record
-- Dated midnight: the age of the newest point must go on telling whether the monitor lives.
INSERT INTO admin_metric_points VALUES (date_trunc('day', now(), 'UTC'), %(name)s, %(value)s)
ON CONFLICT DO NOTHING
