-- What other sites said that is not believed for good: a feed's validators, a robots.txt, an advert's 404.

ALTER TABLE sources ADD COLUMN validators_saved_at timestamptz NOT NULL DEFAULT now();

CREATE TABLE robots_files (
    url text PRIMARY KEY,
    rules text NOT NULL,
    failure text,
    expires_at timestamptz NOT NULL
);

CREATE TABLE missing_adverts (
    car_id bigint PRIMARY KEY REFERENCES parsed_cars ON DELETE CASCADE,
    missing_since timestamptz NOT NULL DEFAULT now(),
    waiting_since timestamptz NOT NULL DEFAULT now()
);

COMMENT ON TABLE robots_files IS 'The robots.txt of the sites whose articles are fetched, or why it could not be had.';
COMMENT ON TABLE missing_adverts IS 'Active cars whose adverts answered as gone. A later recheck confirms that or not.';
COMMENT ON COLUMN missing_adverts.waiting_since IS 'The first such answer, or the last confirmation that decided nothing.';
