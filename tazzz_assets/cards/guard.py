"""The last check on each text that enters a card: no foreign script, no link, no phone number."""

import re
from functools import lru_cache
from urllib.parse import quote

from tazzz_assets.enrichment.romanise import romanise
from tazzz_assets.listings.scripts import FOREIGN, has_foreign

HIDDEN = "[скрыто]"
# Russian adverts name engines and options in Latin letters, at length.
MIN_CYRILLIC_SHARE = 0.2

_ZONES = "ru|su|com|net|org|info|biz|pro|io|me|de|eu|at|ch|nl|kr|cn|by|kz|site|online|shop|рф|рус"
_LINK = re.compile(
    r"(?:https?://|www\.|(?<!\S)@(?=[a-z]))\S+"
    rf"|(?<![\w.@+-])[\w.@+-]{{1,100}}\.(?-i:{_ZONES}|RU|COM|DE|РФ)(?![\w-])(?:[/?]\S*)?"
    r"|(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}\.[\w.-]+",
    re.IGNORECASE,
)
_VIN_OR_DIGIT_RUN = re.compile(
    r"(?P<vin>\b(?=\d?[A-Z])[A-HJ-NPR-Z\d]{17}\b)|(?:\+ ?\(?|\()?(?<!\d)\d(?:[ \u00a0()./\-‐‑–—]{0,3}\d){6,}"
)
_LOCAL_PHONE = re.compile(r"\d{3}-\d\d-\d\d")
# Dates, years, round amounts, engine and tyre sizes that happen to stand side by side.
_ORDINARY = (
    r"(?:\d\d?[./]\d\d[./](?:\d\d){1,2}|(?:\d\d[./])?(?:19|20)\d\d"
    r"|[1-9]\d{0,2}(?:[ \u00a0.]?\d{3}){0,2}[ \u00a0.]?\d00|\d\.\d|\d\d5/\d[05](?:/\d\d)?)"
)
_ORDINARY_RUN = re.compile(rf"\(?{_ORDINARY}(?:[ \u00a0()./\-–—]{{1,3}}{_ORDINARY}){{0,3}}")
_CYRILLIC = re.compile("[а-яё]+", re.IGNORECASE)
_LETTERS = re.compile(r"[^\W\d_]+")


@lru_cache(maxsize=20_000)
def term(text: str | None) -> str | None:
    """A name or a label. Whatever the glossary missed is romanised."""
    if not text:
        return None
    return " ".join(_without_contacts(romanise(text) if has_foreign(text) else text).split()) or None


def translated(russian: str | None, source: str | None) -> str | None:
    """The translation; where there is none yet, the source."""
    return term(source if russian is None else russian)


def free_text(text: str | None) -> str | None:
    """Prose is shown only if it is Russian: romanised prose helps nobody."""
    if not text:
        return None
    cyrillic = sum(map(len, _CYRILLIC.findall(text)))
    foreign = sum(map(len, FOREIGN.findall(text)))
    if cyrillic <= foreign or cyrillic < MIN_CYRILLIC_SHARE * sum(map(len, _LETTERS.findall(text))):
        return None
    return _without_contacts(romanise(text) if foreign else text).strip() or None


def photo_urls(urls: list[str] | None, mirrored: dict[str, str] | None = None) -> list[str]:
    paths = mirrored or {}
    shown = (paths.get(url) or url for url in urls or () if url.startswith(("https://", "http://")))
    return [url if url.isascii() else quote(url, safe="%/:?#[]@!$&'()*+,;=~") for url in shown]


def _without_contacts(text: str) -> str:
    return _VIN_OR_DIGIT_RUN.sub(_hide_phone, _LINK.sub(HIDDEN, text))


def _hide_phone(run: re.Match[str]) -> str:
    text = run.group()
    digits = sum(map(str.isdigit, text))
    is_phone = (
        _LOCAL_PHONE.fullmatch(text)
        or (digits >= 9 and text.startswith("+"))
        or (digits >= 10 and not _is_ordinary(text))
    )
    return HIDDEN if is_phone and not run["vin"] else text


def _is_ordinary(run: str) -> bool:
    """A lone long number is a phone even when it is round, as 8 800 100 2000 is."""
    has_several = len(re.findall(r"[()./\-–—]", run)) > 0 or re.match(r"(?:19|20)\d\d ", run) is not None
    return has_several and len(run) <= 60 and _ORDINARY_RUN.fullmatch(run) is not None
