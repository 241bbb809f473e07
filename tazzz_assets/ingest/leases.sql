-- name: read_marks
SELECT car_id, kind, is_copy, coalesce(fact_marks, '') FROM raw_payloads WHERE car_id = ANY(%(ids)s::bigint[])
