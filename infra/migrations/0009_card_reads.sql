CREATE TABLE card_reads (
    minute timestamptz NOT NULL,
    surface text NOT NULL,
    -- In mode "on": cards served, and those of them that had to be built live.
    served bigint NOT NULL DEFAULT 0,
    fallbacks bigint NOT NULL DEFAULT 0,
    -- In mode "shadow": cards compared, and those whose two paths differed.
    compared bigint NOT NULL DEFAULT 0,
    mismatched bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (minute, surface)
);
