-- News sources and their posts.

CREATE TABLE sources (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    slug text NOT NULL UNIQUE CHECK (slug ~ '^[a-z0-9][a-z0-9_-]{0,63}$'),
    name text NOT NULL,
    url text NOT NULL UNIQUE CHECK (octet_length(url) <= 2000),
    crawler text NOT NULL CHECK (crawler IN ('rss', 'telegram')),
    status text NOT NULL DEFAULT 'alive' CHECK (status IN ('alive', 'dead')),
    -- Higher goes first.
    priority integer NOT NULL DEFAULT 0,
    -- If set, the direction of all its posts.
    direction text CHECK (direction ~ '^[a-z][a-z0-9_-]{0,31}$'),
    last_fetch timestamptz,
    last_error text,
    error_count integer NOT NULL DEFAULT 0,
    next_fetch_at timestamptz NOT NULL DEFAULT now(),
    etag text,
    last_modified text,
    last_telegram_post bigint,
    created_at timestamptz NOT NULL DEFAULT now()
);

-- What a post needs next, the cheapest first.
CREATE TYPE post_step AS ENUM ('rules', 'article', 'model');

CREATE TABLE posts (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    source_id integer NOT NULL REFERENCES sources ON DELETE CASCADE,
    -- What tells it from its source's other posts.
    identity text NOT NULL CHECK (octet_length(identity) <= 2000),
    url text,
    title text NOT NULL DEFAULT '',
    -- Plain text, with a line to a paragraph.
    feed_text text NOT NULL DEFAULT '',
    is_summary_only boolean NOT NULL DEFAULT false,
    published_at timestamptz,
    collected_at timestamptz NOT NULL DEFAULT now(),
    -- A missing date, or one in the future, gives way to the time of collection.
    listed_at timestamptz NOT NULL GENERATED ALWAYS AS (least(published_at, collected_at)) STORED,

    state text NOT NULL DEFAULT 'pending' CHECK (state IN ('pending', 'processing', 'waiting', 'done', 'parked')),
    step post_step NOT NULL DEFAULT 'rules',
    due_at timestamptz,
    claim_token uuid,
    attempts smallint NOT NULL DEFAULT 0,
    is_suspect boolean NOT NULL DEFAULT false,
    last_error text,

    article_text text,
    -- Why the feed's summary had to do.
    article_error text,
    direction text,
    relevance real CHECK (relevance BETWEEN 0 AND 1),
    interest real CHECK (interest BETWEEN 0 AND 1),
    summary text,
    method text CHECK (method IN ('source-rule', 'keywords', 'llm', 'none')),
    classified_at timestamptz,
    UNIQUE (source_id, identity)
) WITH (autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_threshold = 2000);
CREATE INDEX posts_in_line ON posts (step, id) WHERE state = 'pending';
CREATE INDEX posts_by_due ON posts (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX posts_parked ON posts (id) WHERE state = 'parked';
CREATE INDEX posts_listed ON posts (listed_at, id) WHERE method IS NOT NULL;
CREATE INDEX posts_listed_by_direction ON posts (direction, listed_at, id) WHERE method IS NOT NULL;

COMMENT ON TABLE sources IS 'Feeds and Telegram channels that the news crawler reads.';
COMMENT ON TABLE posts IS 'Collected news posts, and the queue that classifies them.';
