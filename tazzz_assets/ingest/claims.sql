-- name: others_cars
SELECT index, found.id, found.source_name
FROM unnest(
    %(indexes)s::integer[], %(platforms)s::text[], %(source_ids)s::text[], %(makes)s::text[], %(models)s::text[],
    %(years)s::smallint[], %(mileages)s::integer[], %(vins)s::text[]
) AS given (index, platform, source_id, make, model, year, mileage_km, vin),
LATERAL (
    SELECT id, source_name FROM parsed_cars
    WHERE (platform, source_id) = (given.platform, given.source_id) AND source_name IS NOT NULL AND coalesce(
        vin = given.vin,
        starts_with(source_id, 'row-')
            OR (make_original, model_original, year, mileage_km) = (given.make, given.model, given.year, given.mileage_km)
    )
    LIMIT 1
) AS found
