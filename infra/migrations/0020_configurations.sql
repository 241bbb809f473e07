-- Spec sheets: the text as it came, the slim form beside it, and the archive that makes slimming lossless.

CREATE TABLE configuration_dictionaries (
    digest bytea PRIMARY KEY,
    purpose text NOT NULL CHECK (purpose IN ('slim', 'archive')),
    content bytea NOT NULL,
    sampled_rows integer NOT NULL,
    trained_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    CONSTRAINT named_by_content CHECK (digest = sha256(content))
);

CREATE FUNCTION refuse_dictionary_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION 'a dictionary is immutable: stored sheets cannot be read without it'
        USING ERRCODE = 'restrict_violation';
END
$$;

-- Foreign keys refuse to delete one that is in use.
CREATE TRIGGER refuse_dictionary_change BEFORE UPDATE OR TRUNCATE ON configuration_dictionaries
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_dictionary_change();

CREATE SEQUENCE configuration_revisions;

CREATE TABLE car_configurations (
    config_car_id bigint NOT NULL,
    source text NOT NULL DEFAULT 'dongchedi' CHECK (source IN ('dongchedi', 'autohome')),
    config_json text,
    properties_json text,
    config_json_ru text,
    properties_json_ru text,
    id bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
    rev bigint NOT NULL DEFAULT 0,
    slim_zstd bytea,
    slim_dictionary bytea REFERENCES configuration_dictionaries,
    slim_whitelist bigint,
    originals uuid[] CHECK (cardinality(originals) = 4),
    PRIMARY KEY (config_car_id, source),
    CONSTRAINT slim_form_is_whole CHECK (num_nulls(slim_zstd, slim_whitelist, originals) IN (0, 3))
);
-- In the row, a slim sheet costs one read and no TOAST index entry.
ALTER TABLE car_configurations ALTER slim_zstd SET STORAGE MAIN;

CREATE FUNCTION give_configuration_rev() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.rev := nextval('configuration_revisions');
    RETURN NEW;
END
$$;

CREATE TRIGGER give_configuration_rev BEFORE INSERT OR UPDATE ON car_configurations
    FOR EACH ROW EXECUTE FUNCTION give_configuration_rev();

CREATE TABLE configuration_archive (
    config_car_id bigint NOT NULL,
    source text NOT NULL,
    digest uuid NOT NULL,
    dictionary bytea REFERENCES configuration_dictionaries,
    texts_zstd bytea NOT NULL,
    PRIMARY KEY (config_car_id, source, digest),
    FOREIGN KEY (config_car_id, source) REFERENCES car_configurations ON UPDATE CASCADE ON DELETE CASCADE
);
ALTER TABLE configuration_archive ALTER texts_zstd SET STORAGE EXTERNAL;

CREATE TABLE configuration_keys (
    path text PRIMARY KEY,
    first_seen_at timestamptz,
    is_kept boolean
);

CREATE TABLE configuration_sizes (
    step text PRIMARY KEY,
    measured_at timestamptz NOT NULL DEFAULT now(),
    text_rows bigint NOT NULL,
    total_bytes bigint NOT NULL,
    database_bytes bigint NOT NULL
);

CREATE INDEX cars_by_configuration ON parsed_cars (config_car_id) WHERE config_car_id IS NOT NULL;

COMMENT ON TABLE car_configurations IS
    'One spec sheet a trim. A text column that is not null is the truth; a null one is read from slim_zstd.';
COMMENT ON COLUMN car_configurations.config_car_id IS 'The id of the trim at its source.';
COMMENT ON COLUMN car_configurations.id IS 'The order of batch work.';
COMMENT ON COLUMN car_configurations.rev IS 'Taken from a sequence at every write.';
COMMENT ON COLUMN car_configurations.slim_zstd IS 'The whitelisted keys of the four columns: a JSON array in a zstd frame.';
COMMENT ON COLUMN car_configurations.slim_whitelist IS 'The fingerprint of the whitelist that the slim form was cut by.';
COMMENT ON COLUMN car_configurations.originals IS
    'For each text column, the digest of the archive entry with its original; null where the column was null.';
COMMENT ON TABLE configuration_dictionaries IS 'Trained zstd dictionaries. Immutable; the newest of a purpose compresses.';
COMMENT ON TABLE configuration_archive IS 'The original text of slimmed sheets, byte for byte, a zstd frame each.';
COMMENT ON TABLE configuration_keys IS 'Key paths that this release does not know, and those that the operator named.';
COMMENT ON COLUMN configuration_keys.is_kept IS 'The operator''s decision; null until there is one.';
COMMENT ON TABLE configuration_sizes IS 'The size of the sheets before each step that shrinks them.';
