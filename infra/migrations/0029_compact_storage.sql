-- Smaller source records, narrower rows, and space that is reused while a pass runs. No table is rewritten.

-- A reserve of 10% seldom holds a second version of so wide a row. A large row sends more of its large
-- values to TOAST: the sum stays the same, but a page reads half as much, and an update copies half as much.
ALTER TABLE parsed_cars SET (
    fillfactor = 100, toast_tuple_target = 1100,
    autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_threshold = 1000
);
-- A row over 2 KB now has its feed card compressed as well. It stays in the row, since its storage is MAIN.
-- A TOAST table takes the vacuum settings from its table.
ALTER TABLE card_projections SET (
    toast_tuple_target = 128, autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_threshold = 1000
);
ALTER TABLE raw_payloads SET (autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_threshold = 1000);

-- zstd reserves the ids below 32768, where the dictionaries that tazzz ships have theirs.
CREATE SEQUENCE payload_dictionary_ids AS integer START 32768;

CREATE TABLE payload_dictionaries (
    id integer PRIMARY KEY,
    platform text NOT NULL,
    kind text NOT NULL,
    digest bytea NOT NULL,
    content bytea NOT NULL,
    sampled_rows integer NOT NULL,
    trained_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    CONSTRAINT named_by_content CHECK (digest = sha256(content))
);

CREATE OR REPLACE FUNCTION refuse_dictionary_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION 'a dictionary is immutable: what it compressed cannot be read without it'
        USING ERRCODE = 'restrict_violation';
END
$$;

-- A frame names its dictionary inside, where no foreign key can see it.
CREATE TRIGGER refuse_dictionary_change BEFORE UPDATE OR DELETE OR TRUNCATE ON payload_dictionaries
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_dictionary_change();

CREATE INDEX raw_payloads_by_source ON raw_payloads (platform, kind);

COMMENT ON TABLE payload_dictionaries IS 'Trained zstd dictionaries for raw_payloads. Immutable; the newest of a platform and kind compresses.';
COMMENT ON COLUMN payload_dictionaries.id IS 'The dictionary id in the header of each frame that needs it.';
COMMENT ON COLUMN raw_payloads.payload_zstd IS 'Opaque: read it with "tazzz cars show --raw".';
