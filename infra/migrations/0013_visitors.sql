-- What belongs to a visitor. `visitor_id` is the user claim of their token; there is no table of visitors.

CREATE TABLE visitor_favorites (
    visitor_id text NOT NULL,
    car_id bigint NOT NULL REFERENCES parsed_cars ON DELETE CASCADE,
    added_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (visitor_id, car_id)
);
CREATE INDEX favorites_by_car ON visitor_favorites (car_id);

CREATE TABLE visitor_views (
    visitor_id text NOT NULL,
    car_id bigint NOT NULL REFERENCES parsed_cars ON DELETE CASCADE,
    viewed_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (visitor_id, car_id)
);
CREATE INDEX views_by_car ON visitor_views (car_id);

CREATE TABLE visitor_listings (
    car_id bigint PRIMARY KEY REFERENCES parsed_cars ON DELETE CASCADE,
    visitor_id text NOT NULL,
    state text NOT NULL DEFAULT 'draft' CHECK (state IN ('draft', 'pending', 'rejected', 'published', 'unpublished')),
    facts jsonb NOT NULL,
    version integer NOT NULL DEFAULT 1,
    shown_version integer,
    rejection_reason text,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    state_since timestamptz NOT NULL DEFAULT clock_timestamp(),
    first_published_at timestamptz
);
CREATE INDEX listings_by_visitor ON visitor_listings (visitor_id);
CREATE INDEX listings_pending ON visitor_listings (state_since) WHERE state = 'pending';

COMMENT ON TABLE visitor_favorites IS 'The cars that each visitor has marked.';
COMMENT ON TABLE visitor_views IS 'The cars whose full card each visitor opened last.';
COMMENT ON TABLE visitor_listings IS 'The owner and the moderation of each listing that a visitor wrote.';
COMMENT ON COLUMN visitor_listings.state IS 'The car has the status draft in every state but published.';
COMMENT ON COLUMN visitor_listings.facts IS 'As the owner wrote them; parsed_cars has them translated and corrected.';
COMMENT ON COLUMN visitor_listings.version IS 'Rises with each edit.';
COMMENT ON COLUMN visitor_listings.shown_version IS 'The version that an operator last saw, until their decision.';
