-- A search's run fetches its own pages, so the queue of pages goes, and its place in them stays.

ALTER TABLE search_platforms ADD COLUMN page_cursor json;

UPDATE search_platforms AS progress SET page_cursor = task.line
FROM search_page_tasks AS task
WHERE (task.session_id, task.platform) = (progress.session_id, progress.platform);

DROP TABLE search_page_tasks;

-- Rows, because a run holds no connection during a request, and so can hold no lock.
CREATE UNLOGGED TABLE proxy_slots (
    proxy text,
    number smallint,
    token uuid NOT NULL,
    expires_at timestamptz NOT NULL,
    backend_pid integer,
    PRIMARY KEY (proxy, number)
) WITH (fillfactor = 50);

COMMENT ON COLUMN search_platforms.page_cursor IS 'The pages to ask for next: search terms and a page number each. Null before the first page.';
COMMENT ON TABLE proxy_slots IS 'The requests under way through each proxy.';
COMMENT ON COLUMN proxy_slots.backend_pid IS 'The holder''s connection, if it keeps one. The slot is free once that has ended.';
