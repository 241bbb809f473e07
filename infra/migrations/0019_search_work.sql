-- The work behind live searches. The two task tables have the columns of resources/queue.py.

CREATE TABLE search_runs (
    session_id bigint PRIMARY KEY REFERENCES search_sessions ON DELETE CASCADE,
    run_id text NOT NULL UNIQUE,
    run_number smallint NOT NULL DEFAULT 1
);

CREATE TABLE search_page_tasks (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    session_id bigint NOT NULL REFERENCES search_sessions ON DELETE CASCADE,
    platform text NOT NULL,
    priority smallint NOT NULL,
    pages_done smallint NOT NULL DEFAULT 0,
    line json NOT NULL,
    state text NOT NULL DEFAULT 'pending',
    due_at timestamptz,
    claim_token uuid,
    attempts smallint NOT NULL DEFAULT 0,
    is_suspect boolean NOT NULL DEFAULT false,
    last_error text,
    UNIQUE (session_id, platform)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000);
CREATE INDEX page_tasks_in_line ON search_page_tasks (platform, priority, pages_done, id) WHERE state = 'pending';
CREATE INDEX page_tasks_by_due ON search_page_tasks (due_at) WHERE due_at IS NOT NULL;

-- No foreign key to the car: its check would wait for whoever holds the car. A task without one is dropped.
CREATE TABLE search_detail_tasks (
    id bigint PRIMARY KEY,
    platform text NOT NULL,
    priority smallint NOT NULL,
    turn bigint NOT NULL,
    is_recheck boolean NOT NULL DEFAULT false,
    state text NOT NULL DEFAULT 'pending',
    due_at timestamptz,
    claim_token uuid,
    attempts smallint NOT NULL DEFAULT 0,
    is_suspect boolean NOT NULL DEFAULT false,
    last_error text
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000);
CREATE INDEX detail_tasks_in_line ON search_detail_tasks (platform, priority, turn, id) WHERE state = 'pending';
CREATE INDEX detail_tasks_by_due ON search_detail_tasks (due_at) WHERE due_at IS NOT NULL;

CREATE TABLE car_checks (
    car_id bigint PRIMARY KEY REFERENCES parsed_cars ON DELETE CASCADE,
    checked_at timestamptz NOT NULL DEFAULT now(),
    outcome text NOT NULL CHECK (outcome IN ('fetched', 'gone', 'failed'))
);

-- At most three notices in a search's life. Without them the worker is late, never wrong.
CREATE FUNCTION wake_search_workers() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_notify('search_work', NEW.id::text);
    RETURN NULL;
END
$$;
CREATE TRIGGER wake_workers_for_new_search AFTER INSERT ON search_sessions
    FOR EACH ROW EXECUTE FUNCTION wake_search_workers();
CREATE TRIGGER wake_workers_for_new_status AFTER UPDATE OF status ON search_sessions
    FOR EACH ROW WHEN (NEW.status <> OLD.status) EXECUTE FUNCTION wake_search_workers();

COMMENT ON TABLE search_runs IS 'The Dagster run that carries a search. A run whose lease lapses is replaced.';
COMMENT ON TABLE search_page_tasks IS 'Paging on one platform of a running search. "done" waits for its run to ask for more.';
COMMENT ON COLUMN search_page_tasks.line IS 'The pages to ask for next: search terms and a page number each.';
COMMENT ON TABLE search_detail_tasks IS 'Cars whose details are wanted, one task a car however many searches want it.';
COMMENT ON COLUMN search_detail_tasks.id IS 'The car''s id.';
COMMENT ON COLUMN search_detail_tasks.turn IS 'A search''s n-th car stands n turns behind the head of the line, so searches alternate.';
COMMENT ON COLUMN search_detail_tasks.is_recheck IS 'Wanted even when no search awaits it.';
COMMENT ON TABLE car_checks IS 'When a car''s details were last asked for, and what came of it. "gone" includes sold.';
