-- Saved searches, the line of cars to recheck, and telling a running import from an interrupted one.

CREATE TABLE saved_searches (
    name text PRIMARY KEY,
    filters jsonb NOT NULL,
    every_minutes integer NOT NULL CHECK (every_minutes > 0),
    max_results integer,
    last_started_at timestamptz,
    last_session_id bigint REFERENCES search_sessions ON DELETE SET NULL
);

-- In place of an index on parsed_cars.last_seen_at, which every sighting would have to update.
CREATE TABLE recheck_line (
    platform text,
    place integer,
    car_id bigint NOT NULL,
    PRIMARY KEY (platform, place)
);

CREATE TABLE recheck_scans (
    platform text PRIMARY KEY,
    scanned_at timestamptz NOT NULL DEFAULT now()
);

-- In two steps, so that earlier imports get none.
ALTER TABLE imports ADD COLUMN backend_pid integer;
ALTER TABLE imports ALTER backend_pid SET DEFAULT pg_backend_pid();

COMMENT ON TABLE saved_searches IS 'The operator''s searches, which run by themselves after every visitor''s.';
COMMENT ON TABLE recheck_line IS 'The longest-unseen cars as of the last scan. Each is judged again when its turn comes.';
COMMENT ON TABLE recheck_scans IS 'When each platform''s cars were last scanned for recheck_line.';
COMMENT ON COLUMN imports.backend_pid IS 'Its connection. An unfinished import without that connection was interrupted.';
