-- name: create
-- Every card stays in its row, uncompressed, which is the fastest to read.
CREATE UNLOGGED TABLE jsonb_cards (car_id bigint NOT NULL, card jsonb NOT NULL) WITH (toast_tuple_target = 8160);
ALTER TABLE jsonb_cards ALTER card SET STORAGE MAIN;
INSERT INTO jsonb_cards SELECT car_id, card_feed::jsonb FROM card_projections;
ALTER TABLE jsonb_cards ADD PRIMARY KEY (car_id)

-- name: drop
DROP TABLE IF EXISTS jsonb_cards

-- name: page
SELECT convert_to(coalesce(jsonb_agg(
           card || jsonb_build_object(
               'is_favorite', false, 'is_new', is_new, 'cache_age_days', age_days,
               'data_freshness',
               CASE WHEN age_days < {aging_days} THEN 'fresh' WHEN age_days < {stale_days} THEN 'aging' ELSE 'stale' END,
               'carrier_package_rub', NULL, 'owner', NULL
           )
       ) FILTER (WHERE place <= {limit}), '[]')::text, 'UTF8'),
       count(*) > {limit},
       min(sort_key) FILTER (WHERE place = {limit}),
       min(id) FILTER (WHERE place = {limit})
FROM (
    -- Sorted before the cards are joined, so that no sort copies them.
    SELECT id, sort_key, row_number() OVER (ORDER BY {order}) AS place,
           first_seen_at > now() - interval '24 hours' AS is_new,
           date_part('day', now() - least(last_seen_at, now()))::integer AS age_days
    FROM ({picked}) AS picked
) AS page
CROSS JOIN LATERAL (SELECT card FROM jsonb_cards WHERE car_id = page.id LIMIT 1) AS stored
