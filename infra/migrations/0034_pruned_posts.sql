-- What keeps a post from being collected twice: after it was pruned, and where a feed reuses a guid and link.

ALTER TABLE posts ADD COLUMN shared_identity text;
CREATE INDEX posts_by_shared_identity ON posts (source_id, shared_identity, id) WHERE shared_identity IS NOT NULL;

CREATE TABLE pruned_posts (
    id bigint NOT NULL,
    source_id integer NOT NULL REFERENCES sources ON DELETE CASCADE,
    identity text NOT NULL,
    shared_identity text,
    fingerprint bytea NOT NULL,
    PRIMARY KEY (source_id, identity)
);
CREATE INDEX pruned_posts_by_shared_identity ON pruned_posts (source_id, shared_identity, id)
    WHERE shared_identity IS NOT NULL;

COMMENT ON COLUMN posts.shared_identity IS 'The identity of its guid and link, if an earlier post has taken that.';
COMMENT ON TABLE pruned_posts IS 'Hashes of the posts that were pruned, by which a crawl knows them.';
