-- Calls to other servers: how often they may be made, and what they gave.

-- Unlogged, since each request writes here and a crash may forget it.
CREATE UNLOGGED TABLE rate_limits (
    name text PRIMARY KEY,
    next_turn_at timestamptz,
    resting_until timestamptz
) WITH (fillfactor = 50);

CREATE TABLE call_results (
    kind text NOT NULL,
    input_sha256 bytea NOT NULL,
    result text,
    fault text,
    -- A digest of the settings that the fault occurred under. Under others, the call is made afresh.
    rules_digest text,
    failed_attempts integer NOT NULL,
    -- Null for a result, and for a fault that is final.
    retry_at timestamptz,
    PRIMARY KEY (input_sha256, kind),
    CHECK ((result IS NULL) <> (fault IS NULL))
);

COMMENT ON TABLE rate_limits IS 'When each outside server may next be called, by any process.';
COMMENT ON TABLE call_results IS 'A text''s translation or a photo''s file, or why there is none.';
