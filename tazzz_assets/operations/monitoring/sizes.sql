-- name: sizes
SELECT (SELECT count(*) FROM posts), pg_total_relation_size('posts'),
       (SELECT count(*) FROM import_rejects), pg_total_relation_size('import_rejects'),
       (SELECT count(*) FROM gone_cars),
       (SELECT sum(pg_total_relation_size(name::regclass))::bigint
        FROM unnest(ARRAY['parsed_cars', 'card_projections', 'raw_payloads', 'price_history']) AS name)
