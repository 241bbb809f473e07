-- name: coverage
WITH faulty AS (
    SELECT id FROM parsed_cars AS car
    WHERE NOT EXISTS (SELECT FROM card_projections WHERE car_id = car.id)
      AND NOT EXISTS (SELECT FROM card_rebuild_outbox WHERE car_id = car.id)
)
SELECT (SELECT count(*) FROM parsed_cars) AS checked, (SELECT count(*) FROM faulty) AS faulty,
       ARRAY(SELECT id FROM faulty ORDER BY id LIMIT %(shown)s) AS first_faulty_ids

-- name: freshness
WITH faulty AS (
    SELECT id FROM parsed_cars AS car JOIN card_projections AS card ON card.car_id = car.id
    WHERE (card.rev, card.builder_version) <> (car.rev, (SELECT version FROM card_builder))
      AND NOT EXISTS (SELECT FROM card_rebuild_outbox WHERE car_id = car.id)
    UNION
    SELECT car_id FROM card_rebuild_outbox WHERE queued_at < now() - make_interval(secs => %(max_lag_seconds)s)
)
SELECT (SELECT count(*) FROM card_projections) AS checked, (SELECT count(*) FROM faulty) AS faulty,
       ARRAY(SELECT id FROM faulty ORDER BY id LIMIT %(shown)s) AS first_faulty_ids

-- name: sample
-- Both halves read the primary key alone.
(SELECT car_id FROM card_projections ORDER BY rev DESC LIMIT %(size)s)
UNION
(SELECT car_id FROM card_projections ORDER BY random() LIMIT %(size)s)
ORDER BY 1

-- name: writes
-- The statistics count writes by hand too. TRUNCATE is not counted, but gives the table a new file.
SELECT md5(string_agg(concat(n_tup_ins, ' ', n_tup_upd, ' ', n_tup_del, ' ', pg_relation_filenode(relid)), ' ' ORDER BY relid))
FROM pg_stat_user_tables
WHERE relid = ANY('{card_projections, card_rebuild_outbox, card_builder}'::regclass[])
