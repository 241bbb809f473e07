-- name: by_words
-- Only the wide row tells whether a car has the words, and the planner cannot know that no Porsche is
-- among the cheapest 200,000. So each step runs only if the one before has not filled the page:
-- a short walk in the sort's order; another that keeps to the make, model and year that the words
-- name, to which the words' index adds the matches of other names; and every match, from that index.
WITH near AS MATERIALIZED (
    SELECT {columns} FROM ({walk}) AS walked WHERE {words} LIMIT {limit}
), named AS MATERIALIZED (
    SELECT {columns} FROM ({named_walk}) AS walked
    WHERE {words} AND (SELECT count(*) FROM near) < {limit} LIMIT {limit}
)
SELECT * FROM near WHERE (SELECT count(*) FROM near) = {limit}
UNION ALL
SELECT * FROM named WHERE (SELECT count(*) FROM named) = {limit}
UNION ALL
(
    {every_car} AND ({after_cursor}) AND {words} AND (SELECT count(*) FROM near) < {limit}
        AND tagged_words_v1(search_words, make, model, year)
            @@ (SELECT CASE count(*) WHEN {limit} THEN {tsquery_of_others} ELSE {tsquery} END FROM named)
    OFFSET 0 -- Keeps this from being a walk too.
)
ORDER BY {order} LIMIT {limit}
