-- name: sizes
SELECT (SELECT count(*) FROM posts) AS posts, pg_total_relation_size('posts') AS posts_bytes,
       (SELECT count(*) FROM import_rejects) AS rejects, pg_total_relation_size('import_rejects') AS rejects_bytes,
       (SELECT count(*) FROM gone_cars) AS gone,
       (SELECT sum(pg_total_relation_size(name::regclass))::bigint
        FROM unnest(ARRAY['parsed_cars', 'card_projections', 'raw_payloads', 'price_history']) AS name) AS cars_bytes
