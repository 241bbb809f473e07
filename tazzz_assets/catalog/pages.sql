-- name: by_ids
-- The subquery hides the array's length from the planner, so that one cached plan serves every page.
SELECT {columns}, place AS sort_key
FROM unnest((SELECT %(car_ids)s::text::bigint[])) WITH ORDINALITY AS page (car_id, place),
LATERAL (SELECT {columns} FROM parsed_cars WHERE id = car_id AND status = 'active' LIMIT 1) AS car

-- name: matches
WITH matches AS MATERIALIZED (SELECT id AS car_id, {number} AS sort_key FROM parsed_cars WHERE {conditions})

-- name: from_matches
SELECT {columns}, sort_key
FROM (
    SELECT * FROM matches WHERE {is_past_cursor}
    ORDER BY sort_key {direction} NULLS LAST, car_id LIMIT %(limit)s + 1 OFFSET %(offset)s
) AS page,
LATERAL (SELECT {columns} FROM parsed_cars WHERE id = car_id LIMIT 1) AS car

-- name: with_one_more_row
-- The last column is null for the cards. One more row has only that column, so it comes with an empty page too.
-- Sorted rows also leave in one burst, which wakes the API once and not for every few cards.
SELECT *, NULL FROM ({cards}) AS cards
UNION ALL
SELECT {nulls}, ({extra})
ORDER BY {order}
