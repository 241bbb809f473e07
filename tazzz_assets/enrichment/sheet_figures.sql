-- name: read
SELECT config_car_id, source, fuel, hybrid_kind, hybrid_fuel, power_hp, power_kw, displacement_cc
FROM configuration_figures
WHERE config_car_id = ANY(%(ids)s::bigint[])

-- name: digest
SELECT concat(sum(hashtextextended(
    ROW(config_car_id, source, fuel, hybrid_kind, hybrid_fuel, power_hp, power_kw, displacement_cc)::text, 0
)))
FROM configuration_figures
