-- What each import did, what it rejected, and what waits for its car.

CREATE TABLE imports (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    source text NOT NULL,
    started_at timestamptz NOT NULL DEFAULT now(),
    finished_at timestamptz,
    outcome jsonb
);

CREATE TABLE import_rejects (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- Of the file, line, cause and row: importing a file again adds no second copy.
    fingerprint bytea NOT NULL UNIQUE,
    import_id bigint NOT NULL REFERENCES imports,
    file text NOT NULL,
    line bigint,
    cause text NOT NULL,
    raw bytea NOT NULL
);

CREATE TABLE waiting_attachments (
    platform text NOT NULL,
    source_id text NOT NULL,
    kind text NOT NULL,
    listing bytea NOT NULL,
    received_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (platform, source_id, kind)
);

COMMENT ON TABLE imports IS 'One row an import. finished_at stays null if it was interrupted.';
COMMENT ON TABLE import_rejects IS 'Rejected rows, as they came. A null line stands for a whole file.';
COMMENT ON TABLE waiting_attachments IS 'Inspections and insurance records that came before their car, as JSON.';
