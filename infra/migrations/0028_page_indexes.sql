-- Each sort's index also holds what a page filters on, so a car that does not match costs an index
-- entry and not a wide row. They are key columns, since only those are checked inside the index.
-- In a descending sort ~id falls as id rises, so one row comparison finds the place after a cursor.
-- The old indexes go last: until then pages are served, and only writers wait.

CREATE INDEX new_by_newest ON parsed_cars (
    first_seen_at DESC NULLS LAST, (~id) DESC,
    year, mileage_km, coalesce(power_hp, estimated_power_hp), price_rub, landed_price_rub,
    lower(make), lower(model), fuel, body_class, platform
) WHERE status = 'active';
CREATE INDEX new_by_price_asc ON parsed_cars (
    price_rub, id,
    year, mileage_km, coalesce(power_hp, estimated_power_hp), landed_price_rub,
    lower(make), lower(model), fuel, body_class, platform
) WHERE status = 'active';
CREATE INDEX new_by_price_desc ON parsed_cars (
    price_rub DESC NULLS LAST, (~id) DESC,
    year, mileage_km, coalesce(power_hp, estimated_power_hp), landed_price_rub,
    lower(make), lower(model), fuel, body_class, platform
) WHERE status = 'active';
CREATE INDEX new_by_landed_price_asc ON parsed_cars (
    landed_price_rub, id,
    year, mileage_km, coalesce(power_hp, estimated_power_hp), price_rub,
    lower(make), lower(model), fuel, body_class, platform
) WHERE status = 'active';
CREATE INDEX new_by_year_desc ON parsed_cars (
    year DESC NULLS LAST, (~id) DESC,
    mileage_km, coalesce(power_hp, estimated_power_hp), price_rub, landed_price_rub,
    lower(make), lower(model), fuel, body_class, platform
) WHERE status = 'active';
CREATE INDEX new_by_mileage_asc ON parsed_cars (
    mileage_km, id,
    year, coalesce(power_hp, estimated_power_hp), price_rub, landed_price_rub,
    lower(make), lower(model), fuel, body_class, platform
) WHERE status = 'active';
-- Cars come a platform at a time, so the newest of one may lie far down the list of all.
CREATE INDEX new_by_platform ON parsed_cars (platform, first_seen_at DESC NULLS LAST, (~id) DESC)
    WHERE status = 'active';
-- A model's cars lie close together in price, so by price they too may lie far down the list of all.
CREATE INDEX new_by_model ON parsed_cars (lower(model), price_rub, id) WHERE status = 'active';
CREATE INDEX cars_by_model_and_price_desc ON parsed_cars (lower(model), price_rub DESC NULLS LAST, (~id) DESC)
    WHERE status = 'active';
CREATE INDEX cars_by_model_and_landed_price ON parsed_cars (lower(model), landed_price_rub, id)
    WHERE status = 'active';

-- With a tag for each name, the index can find the cars that have the word "bmw" and are no BMW.
-- No word starts with "=". tazzz_assets/cards/conditions.py writes the same tags.
CREATE FUNCTION tagged_words_v1(words tsvector, make text, model text, year smallint) RETURNS tsvector
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN words || array_to_tsvector(array_remove(
    ARRAY['=make ' || left(lower(make), 400), '=model ' || left(lower(model), 400), '=year ' || year::text], NULL
));
CREATE INDEX new_by_words ON parsed_cars USING gin (tagged_words_v1(search_words, make, model, year))
    WITH (gin_pending_list_limit = 256) WHERE status = 'active';

-- For rare values. Postgres keeps a repeated key once, so each takes a few megabytes.
CREATE INDEX new_by_make ON parsed_cars (lower(make)) WHERE status = 'active';
CREATE INDEX cars_by_fuel ON parsed_cars (fuel) WHERE status = 'active';
CREATE INDEX cars_by_body_class ON parsed_cars (body_class) WHERE status = 'active';
CREATE INDEX cars_by_power ON parsed_cars (coalesce(power_hp, estimated_power_hp)) WHERE status = 'active';
CREATE STATISTICS car_power ON (coalesce(power_hp, estimated_power_hp)) FROM parsed_cars;
ANALYZE parsed_cars;

DROP INDEX cars_by_newest, cars_by_price_asc, cars_by_price_desc, cars_by_landed_price_asc,
    cars_by_year_desc, cars_by_mileage_asc, cars_by_platform, cars_by_make, cars_by_model, cars_by_words;
ALTER INDEX new_by_newest RENAME TO cars_by_newest;
ALTER INDEX new_by_price_asc RENAME TO cars_by_price_asc;
ALTER INDEX new_by_price_desc RENAME TO cars_by_price_desc;
ALTER INDEX new_by_landed_price_asc RENAME TO cars_by_landed_price_asc;
ALTER INDEX new_by_year_desc RENAME TO cars_by_year_desc;
ALTER INDEX new_by_mileage_asc RENAME TO cars_by_mileage_asc;
ALTER INDEX new_by_platform RENAME TO cars_by_platform;
ALTER INDEX new_by_make RENAME TO cars_by_make;
ALTER INDEX new_by_model RENAME TO cars_by_model;
ALTER INDEX new_by_words RENAME TO cars_by_words;
