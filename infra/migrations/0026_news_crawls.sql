-- Crawls of the news sources, as the operator's page asks for them and shows them.

CREATE TABLE news_crawls (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    requested_at timestamptz NOT NULL DEFAULT now(),
    -- Null until a Dagster run takes it. It is running while that run renews its row in work_leases.
    run_id text,
    started_at timestamptz,
    finished_at timestamptz,
    -- Each is null until its step has ended.
    new_posts integer,
    fetched_sources integer,
    failed_sources integer,
    processed_posts integer,
    llm_outage text,
    error text
);
CREATE UNIQUE INDEX news_crawls_one_at_a_time ON news_crawls ((true)) WHERE finished_at IS NULL;

-- For counting. Its keys repeat, so it stays small.
CREATE INDEX posts_done ON posts (source_id) WHERE state = 'done';

COMMENT ON TABLE news_crawls IS 'The latest news crawls in Dagster, and the request for the next.';
