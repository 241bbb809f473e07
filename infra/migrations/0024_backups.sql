-- The backups taken, and what tells a restored database from its original.

-- A row with neither a checksum nor an error is under way, or its process was killed.
CREATE TABLE backups (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    started_at timestamptz NOT NULL DEFAULT now(),
    path text NOT NULL,
    is_scheduled boolean NOT NULL,
    size_bytes bigint,
    sha256 text,
    error text,
    deleted_at timestamptz
);

-- Each restore replaces this with one that returns a new random text. OIDs cannot serve: two new
-- servers hand out the same ones.
CREATE FUNCTION restore_mark() RETURNS text LANGUAGE sql STABLE PARALLEL SAFE RETURN '';

COMMENT ON TABLE backups IS 'Each dump that was attempted. Retention deletes only scheduled ones listed here.';
