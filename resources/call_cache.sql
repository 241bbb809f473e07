-- name: read
SELECT result, failed_attempts, retry_at IS NOT NULL AS is_postponed,
    coalesce(retry_at <= now(), false) AS is_due
FROM call_results
WHERE input_sha256 = %(input_sha256)s AND kind = %(kind)s
    AND (result IS NOT NULL OR rules_digest = %(rules_digest)s)

-- name: write
-- The backoff keeps the callers that share an input from using up its attempts all at once.
INSERT INTO call_results (kind, input_sha256, result, fault, rules_digest, failed_attempts, retry_at)
VALUES (
    %(kind)s, %(input_sha256)s, %(result)s, %(fault)s,
    CASE WHEN %(result)s::text IS NULL THEN %(rules_digest)s END,
    %(failed_attempts)s,
    CASE WHEN %(is_postponed)s THEN now() + interval '1 minute' END
)
ON CONFLICT (input_sha256, kind) DO UPDATE
SET result = excluded.result, fault = excluded.fault, rules_digest = excluded.rules_digest,
    failed_attempts = excluded.failed_attempts, retry_at = excluded.retry_at, used_at = now()
