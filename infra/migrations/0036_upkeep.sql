-- What pruning, whole backups and the repair of lost photos need. No table is rewritten.

-- True from when the dump is verified until the home's files and photos lie beside it.
ALTER TABLE backups ADD COLUMN is_copying boolean NOT NULL DEFAULT false;

ALTER TABLE call_results ADD COLUMN used_at timestamptz NOT NULL DEFAULT now();
CREATE INDEX call_results_by_use ON call_results (used_at);
CREATE INDEX waiting_attachments_by_time ON waiting_attachments (received_at);

-- Leads from a photo's file to its cars and its source. It is empty unless photos are mirrored.
CREATE INDEX cars_by_mirrored_photo ON parsed_cars
    USING gin (jsonb_path_query_array(images_local_json, '$.*') jsonb_path_ops)
    WITH (gin_pending_list_limit = 256) WHERE images_local_json IS NOT NULL;

-- last_seen_at cannot tell when a car went: it may have been on show for years after its last sighting.
CREATE TABLE gone_cars (
    car_id bigint PRIMARY KEY,
    gone_at timestamptz NOT NULL
);

CREATE FUNCTION note_gone_car() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF NEW.status IN ('sold', 'removed') THEN
        INSERT INTO gone_cars
        VALUES (NEW.id, CASE WHEN TG_OP = 'INSERT' THEN least(NEW.last_seen_at, now()) ELSE now() END)
        ON CONFLICT (car_id) DO UPDATE SET gone_at = excluded.gone_at;
    ELSE
        DELETE FROM gone_cars WHERE car_id = NEW.id;
    END IF;
    RETURN NULL;
END
$$;

CREATE TRIGGER note_car_that_came_gone AFTER INSERT ON parsed_cars
    FOR EACH ROW WHEN (NEW.status IN ('sold', 'removed')) EXECUTE FUNCTION note_gone_car();
CREATE TRIGGER note_car_that_went_or_returned AFTER UPDATE ON parsed_cars
    FOR EACH ROW WHEN ((NEW.status IN ('sold', 'removed')) <> (OLD.status IN ('sold', 'removed')))
    EXECUTE FUNCTION note_gone_car();

-- A change of status rebuilds the card, so a stored car went no later than its card was built.
INSERT INTO gone_cars
SELECT id, coalesce(card.built_at, now())
FROM parsed_cars AS car LEFT JOIN card_projections AS card ON card.car_id = car.id AND card.rev = car.rev
WHERE status IN ('sold', 'removed');
-- Added last, so that no car's row is locked and written for it.
ALTER TABLE gone_cars ADD FOREIGN KEY (car_id) REFERENCES parsed_cars ON UPDATE CASCADE ON DELETE CASCADE;

COMMENT ON TABLE gone_cars IS 'Since when each sold or removed car has been so. `tazzz prune` goes by it.';
COMMENT ON COLUMN call_results.used_at IS 'When the call was made, or a car was last found to use it.';
