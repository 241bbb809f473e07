-- name: create
CREATE TEMPORARY TABLE staged_listings (
    position bigint GENERATED ALWAYS AS IDENTITY (CACHE 1000),
    platform text COLLATE "C",
    source_id text COLLATE "C",
    rank smallint,
    file_number integer,
    listing bytea
);
ALTER TABLE staged_listings ALTER listing SET STORAGE EXTERNAL

-- name: copy
COPY staged_listings (platform, source_id, rank, listing, file_number) FROM STDIN (FORMAT binary)

-- name: read_by_car
SELECT platform, source_id, min(file_number) OVER car, listing
FROM staged_listings
WINDOW car AS (PARTITION BY platform, source_id)
ORDER BY min(position) OVER car, rank, position

-- name: drop
DROP TABLE staged_listings
