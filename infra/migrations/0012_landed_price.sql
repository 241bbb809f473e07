-- The landed price, the market costs in it, and delivery inside Russia.

-- Rates, tariffs and ages all turn over at midnight in Moscow.
CREATE FUNCTION moscow_today() RETURNS date LANGUAGE sql STABLE PARALLEL SAFE
RETURN (now() AT TIME ZONE INTERVAL '+03:00')::date;

ALTER TABLE parsed_cars
    ADD estimated_displacement_cc integer,
    ADD landed_price_rub bigint,
    ADD landing jsonb,
    ADD price_valid_until date CHECK (isfinite(price_valid_until)),
    ADD price_basis text COLLATE "C";
ALTER TABLE parsed_cars ALTER price_basis SET STORAGE MAIN;
COMMENT ON COLUMN parsed_cars.estimated_displacement_cc IS 'Litres x 1000 from the trim or the same engine elsewhere, where no displacement is stated.';

CREATE INDEX cars_by_landed_price_asc ON parsed_cars (landed_price_rub, id) WHERE status = 'active';
CREATE INDEX cars_by_price_basis ON parsed_cars (price_basis, price_valid_until);

-- Lists the columns that tazzz_assets/money reads. A car without a basis is priced by the drain.
CREATE FUNCTION forget_prices() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF (
        NEW.price_amount, NEW.price_currency, NEW.price_kind, NEW.platform, NEW.country, NEW.body_class,
        NEW.year, NEW.month, NEW.year_basis, NEW.model_year, NEW.fuel, NEW.hybrid_kind,
        NEW.power_hp, NEW.estimated_power_hp, NEW.displacement_cc, NEW.is_displacement_nominal,
        NEW.estimated_displacement_cc, NEW.power_kw
    ) IS DISTINCT FROM (
        OLD.price_amount, OLD.price_currency, OLD.price_kind, OLD.platform, OLD.country, OLD.body_class,
        OLD.year, OLD.month, OLD.year_basis, OLD.model_year, OLD.fuel, OLD.hybrid_kind,
        OLD.power_hp, OLD.estimated_power_hp, OLD.displacement_cc, OLD.is_displacement_nominal,
        OLD.estimated_displacement_cc, OLD.power_kw
    )
    -- A figure that is changed apart from its lines, or the lines erased.
    OR NEW.landing IS NULL
    OR NEW.landing = OLD.landing AND NEW.price_basis = OLD.price_basis
        AND (NEW.price_rub, NEW.landed_price_rub) IS DISTINCT FROM (OLD.price_rub, OLD.landed_price_rub)
    THEN
        NEW.landed_price_rub := NULL;
        NEW.landing := NULL;
        NEW.price_valid_until := NULL;
        NEW.price_basis := NULL;
    END IF;
    RETURN NEW;
END
$$;

-- By its name it fires after forget_outdated_values, which may erase the estimates.
CREATE TRIGGER forget_prices BEFORE UPDATE ON parsed_cars
    FOR EACH ROW WHEN (NEW.saved_at IS NOT DISTINCT FROM OLD.saved_at) EXECUTE FUNCTION forget_prices();

CREATE TABLE market_costs (
    is_only_row boolean PRIMARY KEY DEFAULT true CHECK (is_only_row),
    costs_korea_krw integer NOT NULL,
    costs_china_cny integer NOT NULL,
    costs_elsewhere_eur integer NOT NULL,
    local_services_rub integer NOT NULL,
    commission_rub integer NOT NULL
);

-- "г. Орёл", "ОРЕЛ" and " орел" are one city, and so are "Ростов-на-Дону" and "ростов на дону".
CREATE FUNCTION city_key_v1(city text) RETURNS text LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN array_to_string(array_remove(array_remove(search_words_v1(normalize(left(city, 200))), 'г'), 'город'), '');

CREATE TABLE delivery_prices (
    city text NOT NULL,
    carrier text NOT NULL DEFAULT '',
    price_rub integer NOT NULL CHECK (price_rub >= 0),
    city_key text GENERATED ALWAYS AS (city_key_v1(city)) STORED CONSTRAINT city_has_a_name CHECK (city_key <> ''),
    PRIMARY KEY (city_key, carrier)
);

CREATE FUNCTION delivery_price_rub(typed_city text) RETURNS integer LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN (SELECT min(price_rub) FROM delivery_prices WHERE city_key = city_key_v1(typed_city));

COMMENT ON COLUMN parsed_cars.landed_price_rub IS 'The car, its import and its papers; price_rub for a car in Russia.';
COMMENT ON COLUMN parsed_cars.landing IS 'The charges, range and assumptions of landed_price_rub, or why there is none.';
COMMENT ON COLUMN parsed_cars.price_valid_until IS 'The last day before the next boundary of age or tariffs.';
COMMENT ON COLUMN parsed_cars.price_basis IS 'The rates, tariffs and market costs used. Null until the car is priced.';
COMMENT ON TABLE market_costs IS 'A copy of the settings, so that every process prices alike. Change the settings.';
COMMENT ON TABLE delivery_prices IS 'What each carrier asks to bring a car to a city. Operators may edit it.';
COMMENT ON FUNCTION delivery_price_rub IS 'The lowest price for a city however it is typed, or null.';
