-- Finished cards, and the queue of cars whose card is behind.

CREATE TABLE card_projections (
    car_id bigint REFERENCES parsed_cars ON DELETE CASCADE,
    rev bigint NOT NULL,
    builder_version integer NOT NULL,
    built_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    card_feed json NOT NULL,
    card_full bytea NOT NULL,
    PRIMARY KEY (car_id) INCLUDE (rev, builder_version)
);
-- A page finds the feed card in the row; the full card is compressed already.
ALTER TABLE card_projections ALTER card_feed SET STORAGE MAIN, ALTER card_full SET STORAGE EXTERNAL;

CREATE TABLE card_builder (
    is_only_row boolean PRIMARY KEY DEFAULT true CHECK (is_only_row),
    version integer NOT NULL,
    activated_at timestamptz NOT NULL DEFAULT now()
);

-- Entries are appended and deleted, never merged: a key on car_id would lose a change that commits
-- while the drain holds the earlier entry.
CREATE TABLE card_rebuild_outbox (
    id bigint PRIMARY KEY DEFAULT nextval('car_revisions'),
    car_id bigint NOT NULL,
    queued_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    not_before timestamptz,
    failed_attempts smallint NOT NULL DEFAULT 0
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000, vacuum_truncate = false);

CREATE TABLE card_dead_letters (
    car_id bigint PRIMARY KEY REFERENCES parsed_cars ON DELETE CASCADE,
    error text NOT NULL,
    parked_at timestamptz NOT NULL DEFAULT now()
);

CREATE FUNCTION queue_card_rebuild() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO card_rebuild_outbox (id, car_id) VALUES (NEW.rev, NEW.id);
    RETURN NULL;
END
$$;

CREATE TRIGGER queue_new_car AFTER INSERT ON parsed_cars
    FOR EACH ROW EXECUTE FUNCTION queue_card_rebuild();
CREATE TRIGGER queue_changed_car AFTER UPDATE ON parsed_cars
    FOR EACH ROW WHEN (NEW.rev <> OLD.rev) EXECUTE FUNCTION queue_card_rebuild();

COMMENT ON TABLE card_projections IS 'The finished card of each car. It is served only while rev and builder_version are current.';
COMMENT ON COLUMN card_projections.rev IS 'The rev of the car that the card was built from.';
COMMENT ON COLUMN card_projections.card_feed IS 'The feed card, byte for byte, without overlays.';
COMMENT ON COLUMN card_projections.card_full IS 'The full card. Opaque: read it with "tazzz cars show".';
COMMENT ON TABLE card_builder IS 'The one version of the builder that may write cards.';
COMMENT ON TABLE card_rebuild_outbox IS 'An entry for each change whose card is not stored yet.';
COMMENT ON COLUMN card_rebuild_outbox.id IS 'The rev that the change took.';
COMMENT ON COLUMN card_rebuild_outbox.not_before IS 'Set on a retry after a failed build.';
COMMENT ON TABLE card_dead_letters IS 'Cars whose card could not be built, with the error.';
