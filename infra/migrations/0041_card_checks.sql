-- What each check of the stored cards last judged, so that the hourly schedule can skip an unchanged system.

CREATE TABLE card_checks (
    name text PRIMARY KEY,
    checked_state text NOT NULL,
    checked_at timestamptz NOT NULL DEFAULT now()
);

COMMENT ON TABLE card_checks IS 'The state of the cars and cards when each check of the stored cards last ran.';
