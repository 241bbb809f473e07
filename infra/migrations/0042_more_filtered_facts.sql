-- Alerts judge a filter by the facts in the log of changes. The log now keeps the rest of a car's short facts,
-- so that a new filter on one of them needs no migration. The type and the table keep one order of columns.
ALTER TYPE filtered_facts
    ADD ATTRIBUTE is_reserved boolean, ADD ATTRIBUTE month smallint, ADD ATTRIBUTE price_kind text,
    ADD ATTRIBUTE lease_monthly_amount numeric, ADD ATTRIBUTE lease_months_left smallint,
    ADD ATTRIBUTE hybrid_kind text, ADD ATTRIBUTE hybrid_fuel text, ADD ATTRIBUTE is_turbo boolean,
    ADD ATTRIBUTE battery_kwh double precision, ADD ATTRIBUTE doors_count smallint,
    ADD ATTRIBUTE "trim" text, ADD ATTRIBUTE trim_ru text;
ALTER TABLE car_change_facts
    ADD is_reserved boolean, ADD month smallint, ADD price_kind text,
    ADD lease_monthly_amount numeric, ADD lease_months_left smallint,
    ADD hybrid_kind text, ADD hybrid_fuel text, ADD is_turbo boolean,
    ADD battery_kwh double precision, ADD doors_count smallint,
    ADD "trim" text, ADD trim_ru text;

-- The columns are spelt out twice because passing a whole row to a function would read its TOAST.
CREATE OR REPLACE FUNCTION note_change() RETURNS trigger LANGUAGE plpgsql AS $$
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
            OLD.price_currency,
            OLD.model_year, OLD.generation, OLD.generation_ru, OLD.gearbox, OLD.drive,
            OLD.steering_side, OLD.country, OLD.city, OLD.city_ru, OLD.color, OLD.color_ru,
            OLD.seller_kind, OLD.customs_age, OLD.displacement_cc, OLD.seats_count,
            OLD.owners_count, OLD.has_photos, OLD.has_accidents, OLD.has_low_recycling_fee,
            OLD.is_reserved, OLD.month, OLD.price_kind, OLD.lease_monthly_amount, OLD.lease_months_left,
            OLD.hybrid_kind, OLD.hybrid_fuel, OLD.is_turbo, OLD.battery_kwh, OLD.doors_count, OLD.trim, OLD.trim_ru
        );
    END IF;
    IF NEW.status = 'active' THEN
        is_now := (
            NEW.status, NEW.platform, NEW.make, NEW.model, NEW.fuel, NEW.body_class,
            NEW.year, NEW.mileage_km, NEW.power_hp, NEW.estimated_power_hp,
            NEW.price_rub, NEW.landed_price_rub, NEW.search_words,
            CASE WHEN coalesce(NEW.price_kind, 'sale') = 'sale' AND NEW.price_amount > 0 THEN NEW.price_amount END,
            NEW.price_currency,
            NEW.model_year, NEW.generation, NEW.generation_ru, NEW.gearbox, NEW.drive,
            NEW.steering_side, NEW.country, NEW.city, NEW.city_ru, NEW.color, NEW.color_ru,
            NEW.seller_kind, NEW.customs_age, NEW.displacement_cc, NEW.seats_count,
            NEW.owners_count, NEW.has_photos, NEW.has_accidents, NEW.has_low_recycling_fee,
            NEW.is_reserved, NEW.month, NEW.price_kind, NEW.lease_monthly_amount, NEW.lease_months_left,
            NEW.hybrid_kind, NEW.hybrid_fuel, NEW.is_turbo, NEW.battery_kwh, NEW.doors_count, NEW.trim, NEW.trim_ru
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
