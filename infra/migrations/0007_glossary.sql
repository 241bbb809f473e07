-- The operator's glossary entries, and which glossaries the stored cars may come from.

CREATE TABLE glossary_state (
    is_only_row boolean PRIMARY KEY DEFAULT true CHECK (is_only_row),
    version integer NOT NULL DEFAULT 0,
    applied_version integer NOT NULL DEFAULT 0,
    stamp uuid NOT NULL DEFAULT gen_random_uuid()
);
INSERT INTO glossary_state DEFAULT VALUES;

CREATE TABLE glossary_entries (
    id bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    version integer NOT NULL,
    domain text NOT NULL,
    term text NOT NULL,
    value text NOT NULL
);

-- The digest is no key, so that two first saves never wait for each other.
CREATE TABLE glossary_releases (
    id bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    digest text NOT NULL,
    files_zstd bytea NOT NULL,
    is_retiring boolean NOT NULL DEFAULT false
);

COMMENT ON TABLE glossary_state IS 'How many imports changed the glossary, and how many of them every car reflects.';
COMMENT ON COLUMN glossary_state.stamp IS 'New with each version. Unlike the number, it is not used again after a restore.';
COMMENT ON TABLE glossary_entries IS 'What each import changed. The latest entry for a term wins.';
COMMENT ON TABLE glossary_releases IS 'A copy of each shipped glossary that a stored car may have been translated with.';
COMMENT ON COLUMN glossary_releases.is_retiring IS 'Its translations are being replaced; whoever still uses it adds a new row.';
