-- name: latest_lists
SELECT platform, source_name, observed_at FROM complete_imports

-- name: note_list
INSERT INTO complete_imports AS old (platform, source_name, observed_at) VALUES (%s, %s, %s)
ON CONFLICT (platform, source_name) DO UPDATE SET observed_at = greatest(old.observed_at, excluded.observed_at)
