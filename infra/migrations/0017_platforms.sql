-- Which platforms are on, and the operator's proxies.

CREATE TABLE platform_states (
    platform text PRIMARY KEY,
    is_enabled boolean NOT NULL,
    -- The address that it was enabled for. Null: the real site, or whatever the setting says.
    base_url text,
    -- A pinned address wins over the setting; any other stands in for the setting where that is absent.
    is_pinned boolean NOT NULL DEFAULT false,
    requests_per_second double precision CHECK (requests_per_second > 0),
    suspension_reason text,
    suspended_at timestamptz,
    -- Null with a reason: until the operator resumes it.
    suspended_until timestamptz
);

CREATE TABLE proxy_health (
    name text PRIMARY KEY,
    failures_in_a_row integer NOT NULL DEFAULT 0,
    fault text,
    is_port_closed boolean NOT NULL DEFAULT false,
    down_until timestamptz
);

ALTER TABLE rate_limits ADD COLUMN awaited_until timestamptz;

COMMENT ON TABLE platform_states IS 'Whether a platform may be called, and where. One without a row is off.';
COMMENT ON TABLE proxy_health IS 'The proxies that failed when last used, by host and port. No credentials.';
COMMENT ON COLUMN rate_limits.awaited_until IS 'Until then urgent work waits for a turn, and other work yields.';
