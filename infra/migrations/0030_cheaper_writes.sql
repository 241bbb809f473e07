-- An update no longer unpacks a car's large values only to find that they have not changed.

-- tazzz_assets/listings/derived.py lists the same pairs as this function and the next.
CREATE OR REPLACE FUNCTION forget_outdated_values() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF (NEW.price_amount, NEW.price_currency, NEW.price_kind)
        IS DISTINCT FROM (OLD.price_amount, OLD.price_currency, OLD.price_kind)
        AND NEW.price_rub IS NOT DISTINCT FROM OLD.price_rub
    THEN
        NEW.price_rub := NULL;
        NEW.rate_rub := NULL;
        NEW.rate_date := NULL;
    END IF;
    IF (NEW.make, NEW.model, NEW.trim, NEW.year, NEW.model_year, NEW.fuel, NEW.displacement_cc, NEW.power_hp)
        IS DISTINCT FROM
        (OLD.make, OLD.model, OLD.trim, OLD.year, OLD.model_year, OLD.fuel, OLD.displacement_cc, OLD.power_hp)
    THEN
        NEW.estimated_power_hp := nullif(NEW.estimated_power_hp, OLD.estimated_power_hp);
        NEW.estimated_displacement_cc := nullif(NEW.estimated_displacement_cc, OLD.estimated_displacement_cc);
    END IF;
    IF NEW.generation IS DISTINCT FROM OLD.generation THEN
        NEW.generation_ru := nullif(NEW.generation_ru, OLD.generation_ru);
    END IF;
    IF NEW.trim IS DISTINCT FROM OLD.trim THEN
        NEW.trim_ru := nullif(NEW.trim_ru, OLD.trim_ru);
        NEW.trim_canonical := nullif(NEW.trim_canonical, OLD.trim_canonical);
    END IF;
    IF NEW.color IS DISTINCT FROM OLD.color THEN
        NEW.color_ru := nullif(NEW.color_ru, OLD.color_ru);
    END IF;
    IF NEW.city IS DISTINCT FROM OLD.city THEN
        NEW.city_ru := nullif(NEW.city_ru, OLD.city_ru);
    END IF;
    RETURN NEW;
END
$$;

CREATE FUNCTION forget_outdated_large_values() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF NEW.options IS DISTINCT FROM OLD.options THEN
        NEW.options_ru := nullif(NEW.options_ru, OLD.options_ru);
    END IF;
    IF NEW.description IS DISTINCT FROM OLD.description THEN
        NEW.description_ru := nullif(NEW.description_ru, OLD.description_ru);
    END IF;
    IF NEW.inspection IS DISTINCT FROM OLD.inspection THEN
        NEW.inspection_ru := nullif(NEW.inspection_ru, OLD.inspection_ru);
        NEW.inspection_comment_ru := nullif(NEW.inspection_comment_ru, OLD.inspection_comment_ru);
    END IF;
    IF NEW.diagnosis IS DISTINCT FROM OLD.diagnosis THEN
        NEW.diagnosis_ru := nullif(NEW.diagnosis_ru, OLD.diagnosis_ru);
        NEW.diagnosis_comment_ru := nullif(NEW.diagnosis_comment_ru, OLD.diagnosis_comment_ru);
    END IF;
    IF NEW.photos IS DISTINCT FROM OLD.photos THEN
        NEW.images_local_json := nullif(NEW.images_local_json, OLD.images_local_json);
    END IF;
    RETURN NEW;
END
$$;

CREATE TRIGGER forget_outdated_large_values
    BEFORE UPDATE OF options, description, inspection, diagnosis, photos ON parsed_cars
    FOR EACH ROW WHEN (NEW.saved_at IS NOT DISTINCT FROM OLD.saved_at) EXECUTE FUNCTION forget_outdated_large_values();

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
