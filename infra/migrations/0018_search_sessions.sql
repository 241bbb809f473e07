-- Live searches, their results and their events.

CREATE TABLE search_sessions (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    status text NOT NULL DEFAULT 'queued' CHECK (status IN ('queued', 'running', 'done', 'cancelled', 'failed')),
    reason text,
    origin text NOT NULL CHECK (origin IN ('visitor', 'operator', 'background')),
    priority smallint NOT NULL,
    filters jsonb NOT NULL,
    platforms text[] NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    started_at timestamptz,
    ended_at timestamptz,
    deadline_at timestamptz NOT NULL,
    max_seconds double precision NOT NULL,
    last_event integer NOT NULL DEFAULT 0,
    stored_count integer NOT NULL DEFAULT 0,
    first_card_ms integer,
    first_live_card_ms integer,
    all_details_ms integer,
    pruned_at timestamptz,
    CHECK ((ended_at IS NULL) = (status IN ('queued', 'running')))
) WITH (fillfactor = 70);
CREATE INDEX open_searches ON search_sessions (priority, id) WHERE ended_at IS NULL;

-- Apart from search_sessions, which analysts read.
CREATE TABLE search_keys (
    session_id bigint PRIMARY KEY REFERENCES search_sessions ON DELETE CASCADE,
    key_sha256 bytea NOT NULL UNIQUE,
    client text
);

CREATE TABLE search_platforms (
    session_id bigint REFERENCES search_sessions ON DELETE CASCADE,
    platform text,
    platform_index smallint NOT NULL,
    dispatch_mode text NOT NULL CHECK (dispatch_mode IN ('fanout', 'legacy')),
    state text NOT NULL CHECK (state IN (
        'waiting', 'paging', 'details', 'done', 'failed', 'off', 'suspended', 'timed_out', 'cancelled'
    )),
    reason text,
    next_page integer NOT NULL DEFAULT 1,
    max_results integer NOT NULL,
    total_count integer,
    found_count integer NOT NULL DEFAULT 0,
    full_count integer NOT NULL DEFAULT 0,
    withdrawn_count integer NOT NULL DEFAULT 0,
    failed_count integer NOT NULL DEFAULT 0,
    rejected_count integer NOT NULL DEFAULT 0,
    first_live_card_ms integer,
    all_pages_ms integer,
    all_details_ms integer,
    PRIMARY KEY (session_id, platform)
) WITH (fillfactor = 70);

-- car_id has no foreign key: its check would make a new search wait for any writer that holds the car.
CREATE TABLE search_results (
    session_id bigint REFERENCES search_sessions ON DELETE CASCADE,
    car_id bigint,
    platform text NOT NULL,
    position integer NOT NULL,
    stage text NOT NULL CHECK (stage IN ('stored', 'undecided', 'basic', 'full', 'withdrawn')),
    awaits_details boolean NOT NULL DEFAULT false,
    fetched_at timestamptz,
    PRIMARY KEY (session_id, car_id)
);
CREATE INDEX results_awaiting_details ON search_results (car_id) WHERE awaits_details;
CREATE INDEX results_by_fetch ON search_results (fetched_at) WHERE fetched_at IS NOT NULL;

CREATE TABLE search_events (
    session_id bigint REFERENCES search_sessions ON DELETE CASCADE,
    number integer,
    kind text NOT NULL CHECK (kind IN ('manifest', 'card', 'platform', 'done')),
    data json NOT NULL,
    PRIMARY KEY (session_id, number)
);

COMMENT ON TABLE search_sessions IS 'One row a live search. Its times run from created_at, so they include the wait.';
COMMENT ON COLUMN search_sessions.id IS 'An internal number. The API does not accept it.';
COMMENT ON COLUMN search_sessions.priority IS 'The queue is in the order of priority, then id.';
COMMENT ON COLUMN search_sessions.deadline_at IS 'The end of the longest wait; once started, of max_seconds.';
COMMENT ON COLUMN search_sessions.last_event IS 'The number of its latest event, taken under this row''s lock.';
COMMENT ON COLUMN search_sessions.first_card_ms IS 'Until the first result, stored or live.';
COMMENT ON COLUMN search_sessions.all_details_ms IS 'Null unless it ran to its end and some platform answered.';
COMMENT ON COLUMN search_sessions.pruned_at IS 'When its events and results were deleted.';
COMMENT ON TABLE search_keys IS 'The hash of the id that the API gave out, and the client''s address while the search is open.';
COMMENT ON TABLE search_platforms IS 'The progress of a search on each of its platforms.';
COMMENT ON COLUMN search_platforms.max_results IS 'Its share of the live results; 0 if it was off or suspended from the start.';
COMMENT ON COLUMN search_platforms.total_count IS 'How many adverts the platform says it has.';
COMMENT ON COLUMN search_platforms.found_count IS 'Live results. Each ends as full, withdrawn or failed (no details).';
COMMENT ON COLUMN search_platforms.rejected_count IS 'Records of its pages that could not be read.';
COMMENT ON TABLE search_results IS 'The cars of a search, in the order of position.';
COMMENT ON COLUMN search_results.stage IS 'An undecided car is not shown: only its details can tell whether it matches.';
COMMENT ON COLUMN search_results.fetched_at IS 'When the details arrived. Null if they were fresh already.';
COMMENT ON TABLE search_events IS 'What a client is sent, numbered from 1 without gaps. A card is named by its id.';
