-- name: sample
SELECT coalesce(sum(compared), 0)::bigint AS compared, coalesce(sum(mismatched), 0)::bigint AS mismatched,
       coalesce(sum(uncompared), 0)::bigint AS fallbacks,
       coalesce(trunc(extract(epoch FROM max(compared_at) - min(compared_at)) / 3600, 1), 0)::float8 AS span_hours,
       count(DISTINCT floor(extract(epoch FROM now() - compared_at) / 3600)) AS active_hours
FROM (SELECT *, CASE WHEN compared > 0 THEN minute END AS compared_at FROM card_reads) AS reads
WHERE minute > now() - make_interval(hours => %(hours)s) AND surface = ANY(%(surfaces)s)

-- name: differences
SELECT field, sum(mismatched) FILTER (WHERE position = 1)::bigint AS mismatched,
       (array_agg(DISTINCT car_id ORDER BY car_id))[1:%(sample_cars)s] AS sample_car_ids
FROM card_differences, unnest(sample_car_ids) WITH ORDINALITY AS sample (car_id, position)
WHERE minute > now() - make_interval(hours => %(hours)s) AND surface = ANY(%(surfaces)s)
GROUP BY field
ORDER BY 2 DESC, field
