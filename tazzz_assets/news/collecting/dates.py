"""When an entry was published, however its feed spells that."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from threading import Lock

# Anything earlier is a zero in some publishing system.
EARLIEST = datetime(1980, 1, 1, tzinfo=UTC)
LATEST = datetime(9000, 1, 1, tzinfo=UTC)
_MAX_CHARACTERS = 80
_LANGUAGES = ["en", "ru", "uk", "de", "pt", "es", "fr", "it"]
_DATEPARSER = Lock()  # Its calls share their settings.
_WEEKDAY = re.compile(r"^[^\W\d]+\.?,\s*")
_KNOWN_ZONE = re.compile(r"\d:\d\d (?:[+-]\d{4}|GMT|UTC?|Z|[ECMP][SD]T)$")


def parse_date(given: object) -> datetime | None:
    """A time without a zone is UTC."""
    if not isinstance(given, str) or len(text := " ".join(given.split())) > _MAX_CHARACTERS:
        return None
    with suppress(ValueError, OverflowError):
        if moment := _parse(text):
            moment = moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
            return moment if EARLIEST <= moment <= LATEST else None
    return None


def _parse(text: str) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if _KNOWN_ZONE.search(text):  # It would take any other zone for UTC.
        with suppress(ValueError):
            return parsedate_to_datetime(text)
    if not re.search(r"\d{4}", text):
        return None
    # It takes a second to load, and few feeds need it.
    import dateparser  # type: ignore[import-untyped]

    order = "YMD" if text[:4].isdigit() else "MDY" if "/" in text else "DMY"
    with _DATEPARSER:
        moment: datetime | None = dateparser.parse(
            _WEEKDAY.sub("", text),  # Spanish Tuesday is "Mar".
            languages=_LANGUAGES,
            settings={"STRICT_PARSING": True, "PARSERS": ["absolute-time"], "DATE_ORDER": order},
        )
    return moment
