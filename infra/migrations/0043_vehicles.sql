-- What the table of vehicles says of a car, more inputs of its landed price, and its previous price.

CREATE TABLE vehicle_files (
    id bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    version integer NOT NULL,
    stamp uuid NOT NULL,
    name text NOT NULL,
    content text NOT NULL
);

COMMENT ON TABLE vehicle_files IS 'The operator''s additions to the table of vehicles. The latest file of a name wins.';
COMMENT ON COLUMN vehicle_files.version IS 'The version of the glossary that the import made; stamp is its stamp.';

-- The columns are nullable and their checks unvalidated, so that no row is rewritten or read.
ALTER TABLE parsed_cars
    ADD COLUMN model_family text,
    ADD COLUMN generation_code text,
    ADD COLUMN size_class text,
    ADD COLUMN engines jsonb,
    ADD COLUMN derived_facts jsonb,
    ADD COLUMN engine_code text,
    ADD COLUMN power_30min_hp double precision,
    ADD COLUMN net_price_amount numeric(14, 2),
    ADD COLUMN is_export_restricted boolean,
    ADD COLUMN previous_price_amount numeric(14, 2),
    ADD COLUMN price_changed_at timestamptz,
    ADD CHECK (size_class IN ('A', 'B', 'C', 'D', 'E', 'F')) NOT VALID,
    ADD CHECK (jsonb_typeof(engines) = 'array') NOT VALID,
    ADD CHECK (jsonb_typeof(derived_facts) = 'object') NOT VALID,
    ADD CHECK (abs(power_30min_hp) < 'Infinity') NOT VALID,
    ADD CHECK (net_price_amount <> 'NaN') NOT VALID,
    ADD CHECK (previous_price_amount <> 'NaN') NOT VALID,
    ADD CHECK (isfinite(price_changed_at)) NOT VALID,
    ALTER COLUMN model_family SET STORAGE MAIN,
    ALTER COLUMN generation_code SET STORAGE MAIN;

COMMENT ON COLUMN parsed_cars.model_family IS 'One name for a car that markets call differently: an Avante has Hyundai Elantra.';
COMMENT ON COLUMN parsed_cars.generation_code IS 'The generation in the table of vehicles, such as XV70.';
COMMENT ON COLUMN parsed_cars.engines IS 'The engines in the table of vehicles that fit the car.';
COMMENT ON COLUMN parsed_cars.derived_facts IS 'By column, the values that the model or the trim implies, and what the source stated.';
COMMENT ON COLUMN parsed_cars.net_price_amount IS 'The price without VAT, in price_currency, where the seller states it.';
COMMENT ON COLUMN parsed_cars.previous_price_amount IS 'The seller''s price before this one, if it was in the same currency.';

CREATE OR REPLACE FUNCTION forget_prices() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF (
        NEW.price_amount, NEW.price_currency, NEW.price_kind, NEW.platform, NEW.country, NEW.body_class,
        NEW.year, NEW.month, NEW.year_basis, NEW.model_year, NEW.fuel, NEW.hybrid_kind,
        NEW.power_hp, NEW.estimated_power_hp, NEW.displacement_cc, NEW.is_displacement_nominal,
        NEW.estimated_displacement_cc, NEW.power_kw,
        NEW.engines, NEW.derived_facts, NEW.power_30min_hp, NEW.net_price_amount
    ) IS DISTINCT FROM (
        OLD.price_amount, OLD.price_currency, OLD.price_kind, OLD.platform, OLD.country, OLD.body_class,
        OLD.year, OLD.month, OLD.year_basis, OLD.model_year, OLD.fuel, OLD.hybrid_kind,
        OLD.power_hp, OLD.estimated_power_hp, OLD.displacement_cc, OLD.is_displacement_nominal,
        OLD.estimated_displacement_cc, OLD.power_kw,
        OLD.engines, OLD.derived_facts, OLD.power_30min_hp, OLD.net_price_amount
    )
    -- The mileage tells only whether a car without a year is new.
    OR NEW.year IS NULL AND NEW.mileage_km IS DISTINCT FROM OLD.mileage_km
    -- A figure that is changed apart from its lines, or the lines erased.
    OR NEW.landing IS NULL
    OR NEW.landing = OLD.landing AND NEW.price_basis = OLD.price_basis
        AND (NEW.price_rub, NEW.landed_price_rub) IS DISTINCT FROM (OLD.price_rub, OLD.landed_price_rub)
    THEN
        NEW.landed_price_rub := NULL;
        NEW.landing := NULL;
        NEW.customs_age := NULL;
        NEW.has_low_recycling_fee := NULL;
        NEW.is_export_restricted := NULL;
        NEW.price_valid_until := NULL;
        NEW.price_basis := NULL;
    END IF;
    RETURN NEW;
END
$$;

-- A writer that derives the facts anew changes their marks too. For any other, the enricher follows.
CREATE FUNCTION forget_vehicle_facts() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF NEW.derived_facts IS NOT DISTINCT FROM OLD.derived_facts AND (
        NEW.make, NEW.model, NEW.model_original, NEW.generation, NEW.generation_ru, NEW.trim, NEW.trim_ru,
        NEW.engine_code, NEW.country, NEW.year, NEW.month, NEW.model_year, NEW.fuel, NEW.hybrid_kind,
        NEW.hybrid_fuel, NEW.displacement_cc, NEW.is_displacement_nominal, NEW.is_turbo, NEW.power_hp,
        NEW.power_30min_hp, NEW.battery_kwh, NEW.drive, NEW.body_type, NEW.body_class,
        CASE WHEN NEW.year IS NULL THEN NEW.mileage_km END
    ) IS DISTINCT FROM (
        OLD.make, OLD.model, OLD.model_original, OLD.generation, OLD.generation_ru, OLD.trim, OLD.trim_ru,
        OLD.engine_code, OLD.country, OLD.year, OLD.month, OLD.model_year, OLD.fuel, OLD.hybrid_kind,
        OLD.hybrid_fuel, OLD.displacement_cc, OLD.is_displacement_nominal, OLD.is_turbo, OLD.power_hp,
        OLD.power_30min_hp, OLD.battery_kwh, OLD.drive, OLD.body_type, OLD.body_class,
        CASE WHEN OLD.year IS NULL THEN OLD.mileage_km END
    ) THEN
        NEW.model_family := NULL;
        NEW.generation_code := nullif(NEW.generation_code, OLD.generation_code);
        NEW.size_class := nullif(NEW.size_class, OLD.size_class);
        NEW.engines := nullif(NEW.engines, OLD.engines);
    END IF;
    IF NEW.engines IS DISTINCT FROM OLD.engines THEN
        NEW.estimated_power_hp := nullif(NEW.estimated_power_hp, OLD.estimated_power_hp);
        NEW.estimated_displacement_cc := nullif(NEW.estimated_displacement_cc, OLD.estimated_displacement_cc);
    END IF;
    IF (NEW.price_amount, NEW.price_currency) IS DISTINCT FROM (OLD.price_amount, OLD.price_currency) THEN
        NEW.net_price_amount := nullif(NEW.net_price_amount, OLD.net_price_amount);
    END IF;
    RETURN NEW;
END
$$;

-- Triggers fire in the order of their names, and this one must precede forget_prices.
CREATE TRIGGER forget_outdated_vehicle_facts BEFORE UPDATE ON parsed_cars
FOR EACH ROW WHEN (NEW.saved_at IS NOT DISTINCT FROM OLD.saved_at) EXECUTE FUNCTION forget_vehicle_facts();

-- Returns the last other price in a car's history, if it is in this currency, and when it was replaced.
CREATE FUNCTION price_before(car bigint, amount numeric, currency text)
RETURNS TABLE (price_amount numeric, replaced_at timestamptz) LANGUAGE sql STABLE AS $$
    SELECT earlier.price_amount,
           (SELECT noted_at FROM price_history WHERE car_id = car AND id > earlier.id ORDER BY id LIMIT 1)
    FROM (
        SELECT * FROM price_history AS noted
        WHERE noted.car_id = car AND (noted.price_amount, noted.price_currency) <> (amount, currency)
        ORDER BY noted.id DESC LIMIT 1
    ) AS earlier
    WHERE earlier.price_currency = currency
$$;

CREATE FUNCTION follow_price() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    -- A change of status alone leaves a public price what it was.
    IF (NEW.price_amount, NEW.price_currency) = (OLD.price_amount, OLD.price_currency)
        AND has_public_price(OLD.status, OLD.price_kind, OLD.price_amount, OLD.price_currency)
        AND has_public_price(NEW.status, NEW.price_kind, NEW.price_amount, NEW.price_currency)
    THEN
        RETURN NEW;
    END IF;
    SELECT price_amount, coalesce(replaced_at, clock_timestamp())
    INTO NEW.previous_price_amount, NEW.price_changed_at
    FROM price_before(NEW.id, NEW.price_amount, NEW.price_currency)
    WHERE has_public_price(NEW.status, NEW.price_kind, NEW.price_amount, NEW.price_currency)
      -- An operator's correction, or its reset, is not the seller's change.
      AND (NEW.corrections ? 'price_amount' OR OLD.corrections ? 'price_amount') IS NOT TRUE;
    RETURN NEW;
END
$$;

CREATE TRIGGER follow_price BEFORE UPDATE ON parsed_cars
FOR EACH ROW WHEN (
    (NEW.status, NEW.price_kind, NEW.price_amount, NEW.price_currency)
    IS DISTINCT FROM (OLD.status, OLD.price_kind, OLD.price_amount, OLD.price_currency)
) EXECUTE FUNCTION follow_price();

UPDATE parsed_cars AS car
SET previous_price_amount = earlier.price_amount, price_changed_at = earlier.replaced_at
FROM (
    SELECT priced.id, before.*
    FROM parsed_cars AS priced, price_before(priced.id, priced.price_amount, priced.price_currency) AS before
    WHERE priced.id IN (SELECT car_id FROM price_history GROUP BY car_id HAVING count(*) > 1)
      AND has_public_price(priced.status, priced.price_kind, priced.price_amount, priced.price_currency)
      AND (priced.corrections ? 'price_amount') IS NOT TRUE
) AS earlier
WHERE car.id = earlier.id;

-- The cars that are stored now will gain facts and prices, in several steps. That is no news for an alert,
-- so such a change is logged without the facts that alerts judge, until the job end_catching_up empties this.
CREATE TABLE catching_up (last_car_id bigint PRIMARY KEY);
INSERT INTO catching_up SELECT max(id) FROM parsed_cars HAVING count(*) > 0;

COMMENT ON TABLE catching_up IS 'Alerts see the cars up to this id only when a fact changes that is never derived.';

CREATE FUNCTION is_catching_up(car_id bigint) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM catching_up WHERE car_id <= last_car_id);
END
$$;

CREATE FUNCTION note_change_without_facts() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO unnumbered_changes (car_id, kind) VALUES (NEW.id, 'changed');
    RETURN NULL;
END
$$;

-- SQL that changes a price clears its rubles, and alerts see that change only when they come back.
DO $$
DECLARE
    is_logged constant text := $sql$NEW.rev <> OLD.rev AND 'active' IN (OLD.status, NEW.status)$sql$;
    is_no_news constant text := $sql$
        (
            NEW.id, NEW.status, NEW.price_kind, NEW.price_amount, NEW.price_currency, NEW.mileage_km,
            NEW.price_rub IS NULL, NEW.year, NEW.gearbox, NEW.drive, NEW.color, NEW.city, NEW.owners_count,
            NEW.has_photos
        ) IS NOT DISTINCT FROM (
            OLD.id, OLD.status, OLD.price_kind, OLD.price_amount, OLD.price_currency, OLD.mileage_km,
            OLD.price_rub IS NULL, OLD.year, OLD.gearbox, OLD.drive, OLD.color, OLD.city, OLD.owners_count,
            OLD.has_photos
        )
        AND is_catching_up(NEW.id)
    $sql$;
    definition constant text := 'TRIGGER %I AFTER UPDATE ON parsed_cars FOR EACH ROW WHEN (%s) EXECUTE FUNCTION %I()';
BEGIN
    EXECUTE format(
        'CREATE OR REPLACE ' || definition,
        'note_changed_car', format('%s AND NOT (%s)', is_logged, is_no_news), 'note_change'
    );
    EXECUTE format(
        'CREATE ' || definition,
        'note_car_that_catches_up', format('%s AND %s', is_logged, is_no_news), 'note_change_without_facts'
    );
END
$$;
