-- name: progress
SELECT
    (SELECT swept_inputs FROM enrichers WHERE name = %(name)s),
    (SELECT extract(epoch FROM finished_at)::float8 FROM enrichers WHERE name = %(name)s),
    extract(epoch FROM clock_timestamp())::float8,
    (SELECT last_value FROM car_revisions),
    (SELECT coalesce(max(id), 0) FROM parsed_cars)
