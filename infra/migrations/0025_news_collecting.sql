-- What the news crawlers remember between crawls.

ALTER TABLE sources
    -- The address as it was added, once a permanent redirect has replaced it.
    ADD COLUMN first_url text,
    -- Pairs of Telegram post ids, the newest first. The posts between a pair are still to be read.
    ADD COLUMN telegram_gaps jsonb NOT NULL DEFAULT '[]';
