-- What the API's reads found: how often stored cards would not do, and how they compare with live builds.

CREATE TABLE card_reads (
    minute timestamptz NOT NULL,
    surface text NOT NULL,
    served bigint NOT NULL DEFAULT 0,
    fallbacks bigint NOT NULL DEFAULT 0,
    compared bigint NOT NULL DEFAULT 0,
    mismatched bigint NOT NULL DEFAULT 0,
    uncompared bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (minute, surface)
);

CREATE TABLE card_differences (
    minute timestamptz NOT NULL,
    surface text NOT NULL,
    field text NOT NULL,
    mismatched bigint NOT NULL,
    sample_car_ids bigint[] NOT NULL,
    PRIMARY KEY (minute, surface, field),
    FOREIGN KEY (minute, surface) REFERENCES card_reads ON DELETE CASCADE
);

COMMENT ON TABLE card_reads IS 'Cards read through the API, kept for 30 days. Mode "off" records nothing.';
COMMENT ON COLUMN card_reads.served IS 'Cards served in modes "on" and "shadow".';
COMMENT ON COLUMN card_reads.fallbacks IS 'Of the served, those whose stored card was stale, missing or damaged.';
COMMENT ON COLUMN card_reads.compared IS 'In mode "shadow": stored cards compared with their live build.';
COMMENT ON COLUMN card_reads.mismatched IS 'Of the compared, those that differed in any byte.';
COMMENT ON COLUMN card_reads.uncompared IS 'The fallbacks in mode "shadow", which had nothing to compare.';
COMMENT ON TABLE card_differences IS 'The fields in which mismatched cards differed, with a few of the cars.';
