-- name: counts
SELECT count(*) AS cars,
       count(card.car_id) AS cards,
       count(*) FILTER (WHERE card.rev <> car.rev OR card.builder_version <> (SELECT version FROM card_builder)) AS stale_cards,
       (SELECT count(*) FROM card_rebuild_outbox) AS outbox_pending,
       (SELECT count(*) FROM card_dead_letters) AS dead_letters
FROM parsed_cars AS car
LEFT JOIN card_projections AS card ON card.car_id = car.id

-- name: coverage_by_range
-- A car that another builder parked gets an attempt by this one, whatever the state of its card.
SELECT car.id / %(range_ids)s AS range_number,
       count(card.car_id) AS cards,
       count(*) FILTER (
           WHERE queued.car_id IS NULL AND coalesce(
               parked.parked_at < (SELECT activated_at FROM card_builder),
               (card.rev, card.builder_version) IS DISTINCT FROM (car.rev, (SELECT version FROM card_builder))
           )
       ) AS neglected
FROM parsed_cars AS car
LEFT JOIN card_projections AS card ON card.car_id = car.id
LEFT JOIN (SELECT DISTINCT car_id FROM card_rebuild_outbox) AS queued ON queued.car_id = car.id
LEFT JOIN card_dead_letters AS parked ON parked.car_id = car.id
WHERE car.id >= 0
GROUP BY 1
ORDER BY 1

-- name: bulk_change_stamp
SELECT concat_ws(
    '/', version, extract(epoch FROM activated_at),
    pg_relation_filenode('card_projections'), pg_stat_get_tuples_deleted('card_projections'::regclass)
)
FROM card_builder

-- name: car
SELECT car_json(car)::json AS car, card.built_at,
       (card.rev, card.builder_version) IS NOT DISTINCT FROM (car.rev, (SELECT version FROM card_builder)) AS is_current,
       convert_to(card.card_feed::text, 'UTF8') AS feed, card.card_full, parked.error
FROM parsed_cars AS car
LEFT JOIN card_projections AS card ON card.car_id = car.id
LEFT JOIN card_dead_letters AS parked ON parked.car_id = car.id
WHERE car.id = %(id)s

-- name: raw_payloads
SELECT kind, payload_zstd FROM raw_payloads WHERE car_id = %(id)s ORDER BY kind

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
