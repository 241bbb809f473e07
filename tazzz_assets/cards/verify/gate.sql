-- name: sample
SELECT coalesce(sum(compared), 0)::bigint, coalesce(sum(mismatched), 0)::bigint, coalesce(sum(uncompared), 0)::bigint,
       coalesce(trunc(extract(epoch FROM max(compared_at) - min(compared_at)) / 3600, 1), 0)::float8,
       count(DISTINCT floor(extract(epoch FROM now() - compared_at) / 3600))
FROM (SELECT *, CASE WHEN compared > 0 THEN minute END AS compared_at FROM card_reads) AS reads
WHERE minute > now() - make_interval(hours => %(hours)s) AND surface = ANY(%(surfaces)s)

-- name: differences
SELECT field, sum(mismatched) FILTER (WHERE position = 1)::bigint,
       (array_agg(DISTINCT car_id ORDER BY car_id))[1:%(sample_cars)s]
FROM card_differences, unnest(sample_car_ids) WITH ORDINALITY AS sample (car_id, position)
WHERE minute > now() - make_interval(hours => %(hours)s) AND surface = ANY(%(surfaces)s)
GROUP BY field
ORDER BY 2 DESC, field
