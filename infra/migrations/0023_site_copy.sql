-- What was copied from an existing site, so that a repeat brings only what has changed there.

CREATE TABLE site_copy_cars (
    car_id bigint PRIMARY KEY REFERENCES parsed_cars ON UPDATE CASCADE ON DELETE CASCADE,
    platform text NOT NULL,
    source_id text NOT NULL,
    row_digest uuid,
    fact_marks bytea NOT NULL
);

CREATE TABLE site_copy_sheets (
    config_car_id bigint NOT NULL,
    source text NOT NULL,
    row_digest uuid NOT NULL,
    texts_digest bytea NOT NULL,
    unmapped_zstd bytea,
    PRIMARY KEY (config_car_id, source)
);

-- tazzz_assets/ingest/kept_translations.py does the same on saving.
CREATE FUNCTION forget_outdated_translations() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.corrections := nullif(NEW.corrections - array_remove(ARRAY[
        CASE WHEN NEW.generation IS DISTINCT FROM OLD.generation THEN 'generation_ru' END,
        CASE WHEN NEW.trim IS DISTINCT FROM OLD.trim THEN 'trim_ru' END,
        CASE WHEN NEW.color IS DISTINCT FROM OLD.color THEN 'color_ru' END,
        CASE WHEN NEW.city IS DISTINCT FROM OLD.city THEN 'city_ru' END,
        CASE WHEN NEW.options IS DISTINCT FROM OLD.options THEN 'options_ru' END,
        CASE WHEN NEW.inspection IS DISTINCT FROM OLD.inspection THEN 'inspection_ru' END,
        CASE WHEN NEW.diagnosis IS DISTINCT FROM OLD.diagnosis THEN 'diagnosis_ru' END
    ], NULL), '{}');
    RETURN NEW;
END
$$;

CREATE TRIGGER forget_outdated_translations
    BEFORE UPDATE OF generation, "trim", color, city, options, inspection, diagnosis ON parsed_cars FOR EACH ROW
    WHEN (NEW.saved_at IS NOT DISTINCT FROM OLD.saved_at AND jsonb_typeof(NEW.corrections) = 'object')
    EXECUTE FUNCTION forget_outdated_translations();

COMMENT ON TABLE site_copy_cars IS 'The cars that were copied from an existing site, and what it last said of each.';
COMMENT ON COLUMN site_copy_cars.source_id IS 'As the site has it. The car may since have taken its platform''s own id.';
COMMENT ON COLUMN site_copy_cars.row_digest IS 'Of the row and the map. Null once the row is deleted at the site.';
COMMENT ON COLUMN site_copy_cars.fact_marks IS 'A four-byte checksum of each fact that the row stated.';
COMMENT ON TABLE site_copy_sheets IS 'The spec sheets that were copied from an existing site.';
COMMENT ON COLUMN site_copy_sheets.unmapped_zstd IS 'The row''s other columns: a JSON object in a zstd frame.';
