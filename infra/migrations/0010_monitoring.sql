-- What the monitor measures, and the alerts that it raises.

CREATE TABLE card_census (
    is_only_row boolean PRIMARY KEY DEFAULT true CHECK (is_only_row),
    taken_at timestamptz NOT NULL DEFAULT 'epoch',
    cars bigint NOT NULL DEFAULT 0,
    cards bigint NOT NULL DEFAULT 0,
    stale_cards bigint NOT NULL DEFAULT 0,
    outbox_pending bigint NOT NULL DEFAULT 0,
    parked_cars bigint NOT NULL DEFAULT 0
);
INSERT INTO card_census DEFAULT VALUES;

CREATE TABLE admin_metric_points (
    measured_at timestamptz NOT NULL,
    name text NOT NULL,
    value double precision NOT NULL,
    PRIMARY KEY (measured_at, name)
);

CREATE TABLE admin_alerts (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL,
    message text NOT NULL,
    raised_at timestamptz NOT NULL DEFAULT now(),
    recovered_at timestamptz
);
CREATE UNIQUE INDEX one_open_alert ON admin_alerts (name) WHERE recovered_at IS NULL;

CREATE TABLE alert_deliveries (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    body json NOT NULL,
    queued_at timestamptz NOT NULL DEFAULT now(),
    not_before timestamptz NOT NULL DEFAULT now()
);

COMMENT ON TABLE card_census IS 'The last count of all cars and cards, which every API worker reports.';
COMMENT ON TABLE admin_metric_points IS 'The metrics of /metrics, once a minute.';
COMMENT ON TABLE admin_alerts IS 'One row an incident. recovered_at is null while it lasts.';
COMMENT ON TABLE alert_deliveries IS 'Alerts and recoveries that the webhook has not accepted yet.';
