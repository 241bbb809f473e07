"""Which replies mean that a platform does not want our requests."""

from urllib.parse import unquote

from resources.http import HttpFailure
from resources.settings.platforms import PlatformAccess
from tazzz_assets.platforms.challenges import has_challenge_title

# A longer wait would hold searches for nothing: the platform is suspended instead, which tells them.
LONGEST_PAUSE_SECONDS = 30
# Anything shorter is no secret, and would match in ordinary words.
MIN_SECRET_CHARS = 6
# So many in a row are a challenge that is not known, or a new layout.
MAX_ODD_ADVERTS = 5
_HINTS = {
    401: ", so check its credentials",
    403: "",
    407: ", which usually means that data-centre addresses are barred",
    429: "",
    439: "",  # Avito's own code for a challenge.
    451: "",
}


class OddAdverts:
    """Those of each platform whose replies were not understood since the last one that was."""

    def __init__(self) -> None:
        self._paths: dict[str, set[str]] = {}

    def are_too_many(self, platform: str, path: str) -> bool:
        """With this one. An advert that is asked for again counts once."""
        paths = self._paths.setdefault(platform, set())
        paths.add(path)
        return len(paths) >= MAX_ODD_ADVERTS

    def forget(self, platform: str) -> None:
        self._paths.pop(platform, None)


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
    if reply.headers.get("cf-mitigated") == "challenge" or has_challenge_title(page):
        return f"it answered {reply.status} with a challenge page"
    if failure.is_passing and (failure.retry_after_seconds or 0) > LONGEST_PAUSE_SECONDS:
        return f"it answered {reply.status} and asked us to wait"
    return None
