-- Which enrichers are on, and which cars wait for each.

CREATE TABLE enrichers (
    name text PRIMARY KEY,
    -- What its results depend on besides the car, as of its last sweep. Null until the first has ended.
    swept_inputs text,
    finished_at timestamptz,
    resting_until timestamptz
);

-- Unlike the outbox this has a key, which is safe because a change adds its entry, and an
-- enricher deletes one, only under the car's lock.
CREATE TABLE enrichment_queue (
    enricher text NOT NULL REFERENCES enrichers ON DELETE CASCADE,
    car_id bigint NOT NULL REFERENCES parsed_cars ON DELETE CASCADE,
    failed_attempts smallint NOT NULL DEFAULT 0,
    not_before timestamptz NOT NULL DEFAULT now(),
    -- A digest of the enricher's source columns when the car was last postponed.
    failed_on bigint,
    PRIMARY KEY (car_id, enricher)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000, vacuum_truncate = false);
CREATE INDEX enrichment_queue_by_enricher ON enrichment_queue (enricher, car_id) INCLUDE (not_before);

COMMENT ON TABLE enrichers IS 'A row for each enricher that is turned on.';
COMMENT ON TABLE enrichment_queue IS 'Cars that an enricher has yet to look at.';
