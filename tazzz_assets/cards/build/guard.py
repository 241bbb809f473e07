"""The last check on each text that enters a card: no foreign script, no link, no phone number."""

from functools import lru_cache
from urllib.parse import quote

from tazzz_assets.cards.build.contacts import without_contacts
from tazzz_assets.enrichment.romanise import romanise
from tazzz_assets.listings.scripts import has_foreign, is_russian


@lru_cache(maxsize=20_000)
def term(text: str | None) -> str | None:
    """A name or a label. Whatever the glossary missed is romanised."""
    if not text:
        return None
    return " ".join(without_contacts(romanise(text) if has_foreign(text) else text).split()) or None


def translated(russian: str | None, source: str | None) -> str | None:
    """The translation; where there is none yet, the source."""
    return term(source if russian is None else russian)


def free_text(text: str | None) -> str | None:
    """Prose is shown only if it is Russian: romanised prose helps nobody."""
    if not text or not is_russian(text):
        return None
    return without_contacts(romanise(text) if has_foreign(text) else text).strip() or None


def photo_urls(urls: list[str] | None, mirrored: dict[str, str] | None = None) -> list[str]:
    paths = mirrored or {}
    shown = (paths.get(url) or url for url in urls or () if url.startswith(("https://", "http://")))
    return [url if url.isascii() else quote(url, safe="%/:?#[]@!$&'()*+,;=~") for url in shown]
