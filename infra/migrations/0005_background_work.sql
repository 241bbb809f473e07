-- What long work keeps between transactions.

CREATE TABLE batch_checkpoints (
    name text PRIMARY KEY,
    last_id bigint NOT NULL,
    reached_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE work_leases (
    holder text PRIMARY KEY,
    kind text NOT NULL,
    expires_at timestamptz NOT NULL
);

COMMENT ON TABLE batch_checkpoints IS 'Where interrupted batch work resumes.';
COMMENT ON TABLE work_leases IS 'A run is alive while it renews its row here.';
