"""Which error replies mean that a platform does not want our requests."""

import re
from urllib.parse import unquote

from resources.http import HttpFailure
from resources.settings.platforms import PlatformAccess

# A longer wait would hold searches for nothing: the platform is suspended instead, which tells them.
LONGEST_PAUSE_SECONDS = 30
# Anything shorter is no secret, and would match in ordinary words.
MIN_SECRET_CHARS = 6
_HINTS = {
    401: ", so check its credentials",
    403: "",
    407: ", which usually means that data-centre addresses are barred",
    429: "",
    439: "",  # Avito's own code for a challenge.
    451: "",
}
# By the title alone: an ordinary "not found" page may well load a captcha's script.
_CHALLENGE_TITLE = re.compile(
    "<title[^>]{0,200}>[^<]{0,200}(captcha|just a moment|attention required|access denied|ddos-guard"
    "|zugriff verweigert|доступ ограничен|验证)",
    re.IGNORECASE,
)


def shown_reason(refusal: Exception, access: PlatformAccess) -> str:
    """An adapter quotes the platform, which may quote what we sent, and may send any character."""
    query, credentials = (
        each.get_secret_value() if each else "" for each in (access.query, access.credentials)
    )
    values = [pair.partition("=")[2] for pair in query.split("&")]
    values += [*map(unquote, values), *credentials.split(":"), *(value for _, value in access.headers)]
    reason = str(refusal)
    for secret in values:
        reason = reason.replace(secret, "…") if len(secret) >= MIN_SECRET_CHARS else reason
    return "".join(filter(str.isprintable, reason)).rstrip(".")


def refusal_in(failure: HttpFailure) -> str | None:
    """The reason to suspend the platform, if there is one."""
    reply = failure.reply
    if reply is None:
        return None
    if reply.status in _HINTS:
        return f"it answered {reply.status}{_HINTS[reply.status]}"
    page = reply.body[:65_536].decode(errors="replace")
    if reply.headers.get("cf-mitigated") == "challenge" or _CHALLENGE_TITLE.search(page):
        return f"it answered {reply.status} with a challenge page"
    if failure.is_passing and (failure.retry_after_seconds or 0) > LONGEST_PAUSE_SECONDS:
        return f"it answered {reply.status} and asked us to wait"
    return None
