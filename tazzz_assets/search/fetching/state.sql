-- name: read
-- A suspension that has run out reads as none.
SELECT platform, is_enabled, base_url, is_pinned, requests_per_second,
    CASE WHEN stands THEN suspension_reason END AS reason,
    CASE WHEN stands THEN suspended_at END AS suspended_at,
    CASE WHEN stands THEN suspended_until END AS suspended_until
FROM platform_states, LATERAL (SELECT coalesce(suspended_until > now(), true) AS stands) AS suspension

-- name: enable
INSERT INTO platform_states (platform, is_enabled, base_url, is_pinned, requests_per_second)
VALUES (%(platform)s, true, %(base_url)s, %(is_pinned)s, %(requests_per_second)s)
ON CONFLICT (platform) DO UPDATE
SET is_enabled = true, base_url = excluded.base_url, is_pinned = excluded.is_pinned,
    requests_per_second = excluded.requests_per_second

-- name: disable
UPDATE platform_states SET is_enabled = false WHERE platform = %(platform)s

-- name: suspend
-- Refusals of requests that were under way together never shorten the suspension.
UPDATE platform_states
SET suspension_reason = %(reason)s, suspended_at = now(),
    suspended_until = now() + make_interval(secs => %(seconds)s::float8)
WHERE platform = %(platform)s AND (
    suspension_reason IS NULL
    OR suspended_until < coalesce(now() + make_interval(secs => %(seconds)s::float8), 'infinity')
)

-- name: resume
UPDATE platform_states SET suspension_reason = NULL, suspended_at = NULL, suspended_until = NULL
WHERE platform = %(platform)s
