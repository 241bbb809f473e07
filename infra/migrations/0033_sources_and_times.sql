-- Whose car a table's row is, and when each fact of a car was observed. No table is rewritten.

ALTER TABLE parsed_cars
    ADD source_name text,
    ADD price_seen_at timestamptz,
    ADD mileage_seen_at timestamptz,
    ADD status_seen_at timestamptz,
    ADD facts_seen_at timestamptz,
    ADD stated_prices jsonb,
    DROP CONSTRAINT parsed_cars_platform_source_id_key,
    ADD CONSTRAINT parsed_cars_platform_source_id_key UNIQUE NULLS NOT DISTINCT (platform, source_id, source_name);

-- tazzz_assets/listings/identity.py has the same rule.
CREATE FUNCTION is_platform_id(platform text, source_id text) RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN platform <> 'tazzz' AND NOT starts_with(source_id, 'row-');

-- Compares whole rows, so a column added later is covered unless it is listed here as bookkeeping.
CREATE OR REPLACE FUNCTION give_new_rev() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    compared record;
BEGIN
    -- The usual changes show in a few small columns.
    IF TG_OP = 'UPDATE'
        AND (NEW.status, NEW.mileage_km, NEW.price_amount, NEW.price_basis, NEW.estimated_power_hp)
        IS NOT DISTINCT FROM (OLD.status, OLD.mileage_km, OLD.price_amount, OLD.price_basis, OLD.estimated_power_hp)
    THEN
        compared := NEW;
        compared.rev := OLD.rev;
        compared.saved_at := OLD.saved_at;
        compared.last_seen_at := OLD.last_seen_at;
        compared.price_seen_at := OLD.price_seen_at;
        compared.mileage_seen_at := OLD.mileage_seen_at;
        compared.status_seen_at := OLD.status_seen_at;
        compared.facts_seen_at := OLD.facts_seen_at;
        compared.stated_prices := OLD.stated_prices;
        compared.source_name := OLD.source_name;
        compared.source_rank := OLD.source_rank;
        compared.search_words := OLD.search_words;
        IF compared *= OLD THEN
            NEW.rev := OLD.rev;
            RETURN NEW;
        END IF;
    END IF;
    NEW.rev := nextval('car_revisions');
    RETURN NEW;
END
$$;

ALTER TABLE raw_payloads
    ADD table_defaults jsonb,
    ADD row_id text,
    ADD priceless_id text,
    ADD reader_digest bigint;

-- The next import reads these rows again, and fills the rest.
UPDATE raw_payloads SET reader_digest = 0
WHERE kind = 'export' AND car_id IN (SELECT id FROM parsed_cars WHERE starts_with(source_id, 'row-'));

CREATE INDEX raw_payloads_by_reader ON raw_payloads (platform, reader_digest) WHERE reader_digest IS NOT NULL;
CREATE INDEX raw_payloads_by_priceless_id ON raw_payloads (priceless_id) WHERE priceless_id IS NOT NULL;

CREATE TABLE complete_imports (
    platform text NOT NULL,
    source_name text,
    observed_at timestamptz NOT NULL,
    UNIQUE NULLS NOT DISTINCT (platform, source_name)
);

COMMENT ON COLUMN parsed_cars.source_name IS 'The dealer or feed whose car this is. Two sources may use one source_id, unless it is a platform''s own.';
COMMENT ON COLUMN parsed_cars.first_seen_at IS 'When its earliest record was observed, which the sort "newest" follows.';
COMMENT ON COLUMN parsed_cars.last_seen_at IS 'When its latest record was observed. Setting it rebuilds no card.';
COMMENT ON COLUMN parsed_cars.price_seen_at IS 'When the price was observed. Null stands for last_seen_at.';
COMMENT ON COLUMN parsed_cars.mileage_seen_at IS 'When the mileage was observed. Null stands for last_seen_at.';
COMMENT ON COLUMN parsed_cars.status_seen_at IS 'When a status was last stated or set; 1970 if never. Null stands for last_seen_at.';
COMMENT ON COLUMN parsed_cars.facts_seen_at IS 'When the latest record of source_rank was observed. Null stands for last_seen_at.';
COMMENT ON COLUMN parsed_cars.stated_prices IS 'The time, rank and figures of each price that a late record may bring back, then of the shown one. Null if only the fullest record''s matters.';
COMMENT ON COLUMN raw_payloads.table_defaults IS 'The currency and country that the import gave to rows that state none.';
COMMENT ON COLUMN raw_payloads.row_id IS 'For a row that came without an id: the id that it reads as under reader_digest.';
COMMENT ON COLUMN raw_payloads.priceless_id IS 'The same without the price, so that a row with a new price finds its car.';
COMMENT ON COLUMN raw_payloads.reader_digest IS 'Of the code that gave row_id and priceless_id. An import renews them when it differs.';
COMMENT ON TABLE complete_imports IS 'When the latest complete list of a platform, or of a source on it, was observed.';
