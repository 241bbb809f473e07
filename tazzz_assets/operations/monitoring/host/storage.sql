-- name: sizes
SELECT (SELECT count(*) FROM parsed_cars),
       pg_database_size(current_database()),
       -- What grows with the cars: their table, their cards, and whatever refers to them.
       (SELECT sum(pg_total_relation_size(owned))::bigint FROM (
            SELECT conrelid FROM pg_constraint WHERE confrelid = 'parsed_cars'::regclass
            UNION SELECT unnest(ARRAY['parsed_cars', 'card_projections']::regclass[])
        ) AS tables (owned)),
       -- What visitors read, which leaves out the cars' TOAST.
       pg_relation_size('parsed_cars') + pg_indexes_size('parsed_cars') + pg_total_relation_size('card_projections'),
       pg_size_bytes(current_setting('shared_buffers')),
       pg_size_bytes(current_setting('effective_cache_size')),
       (SELECT count(*) FROM card_projections)

-- name: largest_tables
SELECT relname::text, pg_total_relation_size(relid) FROM pg_stat_user_tables ORDER BY 2 DESC, 1 LIMIT 8
