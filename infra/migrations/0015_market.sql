-- What cars say of each other: neighbours, price history, market prices and the feeds.

-- A make and a model in any case. A hash, so that an index that also holds the names does not hold them twice.
CREATE FUNCTION model_key_v1(make text, model text) RETURNS bigint LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN hashtextextended(lower(model), hashtextextended(lower(make), 0));

-- Similar cars, filter counts and market prices all read this index and none of the wide rows.
CREATE INDEX cars_by_likeness ON parsed_cars (model_key_v1(make, model), is_synthetic, year, mileage_km, id)
    INCLUDE (make, model, platform, country, fuel, body_class, price_rub, landed_price_rub, power_hp, estimated_power_hp)
    WHERE status = 'active';
CREATE INDEX cars_by_class_and_landed_price ON parsed_cars (body_class, is_synthetic, landed_price_rub, id)
    INCLUDE (make) WHERE status = 'active' AND landed_price_rub IS NOT NULL;
CREATE INDEX cars_by_class_and_price ON parsed_cars (body_class, is_synthetic, country, price_rub, id)
    INCLUDE (make, landed_price_rub) WHERE status = 'active' AND price_rub IS NOT NULL;
CREATE INDEX cars_by_vin ON parsed_cars (vin, id) WHERE status = 'active' AND vin IS NOT NULL;
CREATE INDEX views_by_time ON visitor_views (viewed_at);
CREATE INDEX favorites_by_time ON visitor_favorites (added_at);

CREATE TABLE price_history (
    car_id bigint NOT NULL REFERENCES parsed_cars ON UPDATE CASCADE ON DELETE CASCADE,
    id bigint GENERATED ALWAYS AS IDENTITY,
    noted_at timestamptz NOT NULL DEFAULT clock_timestamp() CHECK (isfinite(noted_at)),
    price_amount numeric(14, 2) NOT NULL CHECK (price_amount <> 'NaN'),
    price_currency text NOT NULL,
    PRIMARY KEY (car_id, id)
);

-- Car.sale_amount in tazzz_assets/listings/model.py has the same rule for what a price is.
CREATE FUNCTION has_public_price(status text, kind text, amount numeric, currency text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN status <> 'draft' AND coalesce(kind, 'sale') = 'sale' AND amount > 0 AND currency <> '';

CREATE FUNCTION note_first_prices() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO price_history (car_id, price_amount, price_currency)
    SELECT id, price_amount, price_currency FROM new_cars
    WHERE has_public_price(status, price_kind, price_amount, price_currency);
    RETURN NULL;
END
$$;

-- Compares with the last entry and not with OLD, whose price may have been a draft's or withheld.
CREATE FUNCTION note_price() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO price_history (car_id, price_amount, price_currency)
    SELECT NEW.id, NEW.price_amount, NEW.price_currency
    WHERE (NEW.price_amount, NEW.price_currency) IS DISTINCT FROM (
        SELECT (price_amount, price_currency) FROM price_history WHERE car_id = NEW.id ORDER BY id DESC LIMIT 1
    );
    RETURN NULL;
END
$$;

-- Once a statement, so that an import pays for one insert a batch.
CREATE TRIGGER note_first_prices AFTER INSERT ON parsed_cars
    REFERENCING NEW TABLE AS new_cars FOR EACH STATEMENT EXECUTE FUNCTION note_first_prices();
CREATE TRIGGER note_price AFTER UPDATE ON parsed_cars FOR EACH ROW
    WHEN (
        (NEW.status, NEW.price_kind, NEW.price_amount, NEW.price_currency)
            IS DISTINCT FROM (OLD.status, OLD.price_kind, OLD.price_amount, OLD.price_currency)
        AND has_public_price(NEW.status, NEW.price_kind, NEW.price_amount, NEW.price_currency)
    )
    EXECUTE FUNCTION note_price();

INSERT INTO price_history (car_id, price_amount, price_currency)
SELECT id, price_amount, price_currency FROM parsed_cars
WHERE has_public_price(status, price_kind, price_amount, price_currency);

CREATE TABLE market_prices (
    make text NOT NULL,
    model text NOT NULL,
    year smallint NOT NULL,
    platform text NOT NULL,
    country text,
    is_synthetic boolean NOT NULL,
    cars_count integer NOT NULL,
    lower_quartile_rub bigint NOT NULL,
    median_rub bigint NOT NULL,
    upper_quartile_rub bigint NOT NULL,
    median_mileage_km integer
);
CREATE UNIQUE INDEX market_prices_by_model
    ON market_prices (model_key_v1(make, model), year, is_synthetic, platform, country) NULLS NOT DISTINCT;

-- No key to parsed_cars: a refresh must not wait for a car's writer, and every read joins the car.
CREATE TABLE feed_snapshots (
    feed text NOT NULL CHECK (feed IN ('showcase', 'popular')),
    position integer NOT NULL,
    car_id bigint NOT NULL,
    PRIMARY KEY (feed, position)
);

CREATE TABLE market_refreshes (
    asset text PRIMARY KEY,
    refreshed_at timestamptz NOT NULL,
    active_cars integer NOT NULL,
    changes_count bigint NOT NULL,
    marks_state text
);

COMMENT ON TABLE price_history IS 'Each sale price that a public car has had, the first included. Triggers write it.';
COMMENT ON COLUMN price_history.id IS 'Orders the prices of one car.';
COMMENT ON COLUMN price_history.noted_at IS 'When the price reached this database; the seller may have set it earlier.';
COMMENT ON COLUMN price_history.price_amount IS 'The seller''s price, in price_currency.';
COMMENT ON TABLE market_prices IS 'Asking prices of active cars, by make, model, year and platform.';
COMMENT ON COLUMN market_prices.country IS 'Where the cars are. A platform with cars in several has a row for each.';
COMMENT ON COLUMN market_prices.is_synthetic IS 'Generated cars have rows of their own.';
COMMENT ON COLUMN market_prices.cars_count IS 'Active cars with a sale price in rubles.';
COMMENT ON COLUMN market_prices.lower_quartile_rub IS 'The 25th percentile of price_rub.';
COMMENT ON COLUMN market_prices.median_rub IS 'The median of price_rub: the seller''s price, without delivery or duty.';
COMMENT ON COLUMN market_prices.upper_quartile_rub IS 'The 75th percentile of price_rub.';
COMMENT ON COLUMN market_prices.median_mileage_km IS 'Of those that state a mileage.';
COMMENT ON TABLE feed_snapshots IS 'The cars of each feed in order. One that is no longer active is skipped on read.';
COMMENT ON COLUMN feed_snapshots.position IS 'From 1.';
COMMENT ON TABLE market_refreshes IS 'What each market asset was last computed from.';
COMMENT ON COLUMN market_refreshes.changes_count IS 'How many changes the log of changes had taken, numbered or not.';
COMMENT ON COLUMN market_refreshes.marks_state IS 'Stands for the recent views and favourites, where the asset reads them.';
