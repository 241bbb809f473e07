-- The log of changes, and its two readers: developers and visitors' alerts.

-- What a filter of GET /cars reads, under the same names, and the seller's price.
CREATE TYPE filtered_facts AS (
    status text, platform text, make text, model text, fuel text, body_class text,
    year smallint, mileage_km integer, power_hp integer, estimated_power_hp integer,
    price_rub bigint, landed_price_rub bigint, search_words tsvector,
    price_amount numeric(14, 2), price_currency text
);

-- Writers only append here, so they wait for nobody. Ids are taken before the commit and give no order
-- between cars; for one car they do, since its row lock lets one writer through at a time.
CREATE TABLE unnumbered_changes (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    car_id bigint NOT NULL,
    kind text NOT NULL,
    facts_before filtered_facts,
    facts_after filtered_facts
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);

CREATE TABLE car_changes (
    position bigint PRIMARY KEY,
    car_id bigint NOT NULL,
    numbered_at timestamptz NOT NULL DEFAULT now(),
    stamp integer NOT NULL DEFAULT floor(random() * 2147483647),
    kind text NOT NULL CHECK (kind IN ('added', 'changed', 'price', 'removed'))
);
-- The log is never empty, so that a cursor always has an entry to name. Nobody is served this one.
INSERT INTO car_changes (position, car_id, kind) VALUES (0, 0, 'removed');

CREATE TABLE car_change_facts (
    position bigint NOT NULL,
    car_id bigint NOT NULL,
    is_after boolean NOT NULL,
    is_price_drop boolean NOT NULL,
    LIKE filtered_facts,
    PRIMARY KEY (position, is_after)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);
CREATE INDEX change_facts_by_make ON car_change_facts (lower(make), position);
CREATE INDEX change_facts_by_model ON car_change_facts (lower(model), position);

-- The columns are spelt out twice because passing a whole row to a function would read its TOAST.
CREATE FUNCTION note_change() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    was filtered_facts;
    is_now filtered_facts;
    kind text;
BEGIN
    IF OLD.status = 'active' THEN
        was := (
            OLD.status, OLD.platform, OLD.make, OLD.model, OLD.fuel, OLD.body_class,
            OLD.year, OLD.mileage_km, OLD.power_hp, OLD.estimated_power_hp,
            OLD.price_rub, OLD.landed_price_rub, OLD.search_words,
            CASE WHEN coalesce(OLD.price_kind, 'sale') = 'sale' AND OLD.price_amount > 0 THEN OLD.price_amount END,
            OLD.price_currency
        );
    END IF;
    IF NEW.status = 'active' THEN
        is_now := (
            NEW.status, NEW.platform, NEW.make, NEW.model, NEW.fuel, NEW.body_class,
            NEW.year, NEW.mileage_km, NEW.power_hp, NEW.estimated_power_hp,
            NEW.price_rub, NEW.landed_price_rub, NEW.search_words,
            CASE WHEN coalesce(NEW.price_kind, 'sale') = 'sale' AND NEW.price_amount > 0 THEN NEW.price_amount END,
            NEW.price_currency
        );
    ELSIF NEW.status = 'draft' THEN
        -- An edited listing comes back from moderation, and alerts must then know it.
        is_now.status := 'draft';
    END IF;

    kind := CASE
        WHEN OLD.status IS DISTINCT FROM 'active' THEN 'added'
        WHEN NEW.status IS DISTINCT FROM 'active' THEN 'removed'
        WHEN NEW.id <> OLD.id THEN 'added'
        WHEN (was.price_amount, was.price_currency) IS DISTINCT FROM (is_now.price_amount, is_now.price_currency)
            THEN 'price'
        ELSE 'changed'
    END;
    IF NEW.id <> OLD.id AND OLD.status = 'active' AND kind = 'added' THEN
        INSERT INTO unnumbered_changes (car_id, kind) VALUES (OLD.id, 'removed');
    END IF;
    IF was IS NOT DISTINCT FROM is_now THEN
        was := NULL;
        is_now := NULL;
    END IF;
    INSERT INTO unnumbered_changes (car_id, kind, facts_before, facts_after)
    VALUES (CASE kind WHEN 'removed' THEN OLD.id ELSE NEW.id END, kind, was, is_now);
    RETURN NULL;
END
$$;

CREATE FUNCTION note_truncation() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO unnumbered_changes (car_id, kind) SELECT id, 'removed' FROM parsed_cars WHERE status = 'active';
    RETURN NULL;
END
$$;

CREATE TRIGGER note_new_car AFTER INSERT ON parsed_cars
    FOR EACH ROW WHEN (NEW.status = 'active') EXECUTE FUNCTION note_change();
CREATE TRIGGER note_changed_car AFTER UPDATE ON parsed_cars
    FOR EACH ROW WHEN (NEW.rev <> OLD.rev AND 'active' IN (OLD.status, NEW.status)) EXECUTE FUNCTION note_change();
CREATE TRIGGER note_deleted_car AFTER DELETE ON parsed_cars
    FOR EACH ROW WHEN (OLD.status = 'active') EXECUTE FUNCTION note_change();
CREATE TRIGGER note_truncation BEFORE TRUNCATE ON parsed_cars
    FOR EACH STATEMENT EXECUTE FUNCTION note_truncation();

CREATE INDEX cars_by_advert_id ON parsed_cars USING gin (advert_ids)
    WITH (gin_pending_list_limit = 256) WHERE advert_ids IS NOT NULL;
-- A table row that came without an id can be known only by its link.
CREATE INDEX cars_by_site_url ON parsed_cars USING hash (site_url) WHERE starts_with(source_id, 'row-');

CREATE TABLE developer_keys (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL,
    key_sha256 bytea NOT NULL UNIQUE,
    requests_per_minute integer CHECK (requests_per_minute > 0),
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked_at timestamptz
);
CREATE UNIQUE INDEX keys_by_name ON developer_keys (name) WHERE revoked_at IS NULL;

CREATE TABLE visitor_alerts (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    visitor_id text NOT NULL,
    name text,
    filters jsonb NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    position bigint NOT NULL
) WITH (fillfactor = 70);
CREATE INDEX alerts_by_visitor ON visitor_alerts (visitor_id);

-- No key to parsed_cars: collecting must not wait for a car's writer, and every read joins the car.
CREATE TABLE visitor_alert_matches (
    alert_id bigint NOT NULL REFERENCES visitor_alerts ON DELETE CASCADE,
    position bigint NOT NULL,
    car_id bigint NOT NULL,
    found_at timestamptz NOT NULL DEFAULT now(),
    reason text NOT NULL CHECK (reason IN ('new', 'price_drop', 'left')),
    price_amount numeric(14, 2),
    previous_amount numeric(14, 2),
    price_currency text,
    PRIMARY KEY (alert_id, car_id, position)
);
CREATE INDEX matches_by_newest ON visitor_alert_matches (alert_id, position) WHERE reason <> 'left';
CREATE INDEX matches_that_left ON visitor_alert_matches (position) WHERE reason = 'left';

COMMENT ON TABLE unnumbered_changes IS 'Changes to public cars that wait for their place in car_changes.';
COMMENT ON TABLE car_changes IS 'The log of changes to public cars, numbered without gaps after they commit.';
COMMENT ON COLUMN car_changes.stamp IS 'Random, so that a cursor can tell its entry from one that took its place after a restore.';
COMMENT ON TABLE car_change_facts IS 'The car before and after an entry of car_changes, until every alert has read it.';
COMMENT ON TABLE developer_keys IS 'Keys of the developer API. A key itself is shown once and stored nowhere.';
COMMENT ON COLUMN developer_keys.requests_per_minute IS 'Null follows TAZZZ_DEVELOPER_REQUESTS_PER_MINUTE.';
COMMENT ON TABLE visitor_alerts IS 'Visitors'' saved filters.';
COMMENT ON COLUMN visitor_alerts.position IS 'The last entry of car_changes that the alert has read.';
COMMENT ON TABLE visitor_alert_matches IS 'What each alert has collected, by the entry of car_changes that caused it.';
COMMENT ON COLUMN visitor_alert_matches.reason IS 'A row "left" is never shown: it keeps a car that returns from being new.';
