-- name: added
SELECT 'INDEX', indexname FROM pg_indexes WHERE starts_with(indexname, %(prefix)s)
UNION ALL
SELECT 'STATISTICS', stxname FROM pg_statistic_ext WHERE starts_with(stxname, %(prefix)s)
