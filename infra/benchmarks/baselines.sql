-- name: definitions
-- With an empty search path they read as in pg_dump's output.
SELECT pg_get_indexdef(indexrelid) || ';' FROM pg_index
UNION ALL
SELECT pg_get_statisticsobjdef(oid) || ';' FROM pg_statistic_ext

-- name: added
SELECT 'INDEX' AS kind, indexname AS name FROM pg_indexes WHERE starts_with(indexname, %(prefix)s)
UNION ALL
SELECT 'STATISTICS', stxname FROM pg_statistic_ext WHERE starts_with(stxname, %(prefix)s)

-- name: cards
-- Meilisearch breaks ties in the order in which it was given the cards.
SELECT card_feed::text, {facts} FROM parsed_cars JOIN card_projections ON car_id = id WHERE status = 'active' ORDER BY id
