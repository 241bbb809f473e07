-- name: add_source
INSERT INTO sources (slug, name, url, crawler) VALUES ('bench', 'Benchmark', 'http://127.0.0.1/feed', 'rss')

-- name: copy_posts
COPY posts (source_id, identity, title, feed_text) FROM STDIN

-- name: record_finishes
-- The database itself records every verdict that is committed, whatever the workers counted.
CREATE TABLE bench_finishes (post_id bigint NOT NULL);
CREATE FUNCTION bench_note_finish() RETURNS trigger LANGUAGE plpgsql
AS 'BEGIN INSERT INTO bench_finishes VALUES (NEW.id); RETURN NULL; END';
CREATE TRIGGER bench_finish AFTER UPDATE OF method ON posts FOR EACH ROW EXECUTE FUNCTION bench_note_finish()

-- name: count_finishes
SELECT count(*) FROM bench_finishes

-- name: find_unsettled
SELECT id FROM posts WHERE state NOT IN ('done', 'parked') LIMIT 1

-- name: audit
SELECT count(*) FILTER (WHERE state = 'done' AND summary <> '' AND finishes >= 1) AS finished,
    count(*) FILTER (WHERE finishes > 1) AS finished_twice
FROM posts LEFT JOIN (SELECT post_id AS id, count(*) AS finishes FROM bench_finishes GROUP BY 1) AS seen USING (id)
