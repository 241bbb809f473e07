"""What an operator typed, as a source's address and crawler; and the slugs that would suit it."""

import ipaddress
import re
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import httpx
from anyascii import anyascii

from resources.errors import UsageError
from resources.http import HttpFailure, parse_url
from resources.http.addresses import is_loopback
from resources.settings import Settings
from tazzz_assets.news.collecting.sources import Crawler
from tazzz_assets.news.collecting.text import MAX_URL_CHARACTERS

TELEGRAM = "https://t.me"
_TELEGRAM_HOSTS = ("t.me", "telegram.me", "telegram.dog")
_CHANNEL = "[a-z][a-z0-9_]{0,31}"
_TELEGRAM_PAGES = ("joinchat", "c", "s", "addlist", "addstickers", "share", "proxy")
_SHORT_SPELLING = re.compile(r"(?:@|tg://resolve\?domain=|https?://web\.telegram\.org/\w+/#@)(\w+)(?:&.*)?")
_DULL_WORDS = {
    "www",
    "feed",
    "feeds",
    "rss",
    "rss2",
    "atom",
    "xml",
    "rdf",
    "json",
    "index",
    "php",
    "feedburner",
}
_SECOND_LEVELS = ("co", "com", "org", "net")
_SLUG_CHARACTERS = 48


class Location(NamedTuple):
    url: str
    crawler: Crawler


def locate(typed: str, settings: Settings) -> Location:
    text = typed.strip().strip("<>\"'")
    if short := _SHORT_SPELLING.fullmatch(text):
        return _channel(short[1])
    url = _parse(text)
    host, parts = url.host.removeprefix("www."), [part for part in url.path.split("/") if part]
    if host in _TELEGRAM_HOSTS:
        return _channel(url.path.removeprefix("/s/").strip("/").partition("/")[0].removeprefix("@"))
    if host.endswith(".t.me"):
        return _channel(host.removesuffix(".t.me"))
    if parts[-2:-1] == ["s"] and re.fullmatch(_CHANNEL, parts[-1].lower()):
        page = str(url.copy_with(path="/" + "/".join(parts), query=None))
        if is_loopback(url.host) or page.startswith(f"{_telegram_base(settings)}/s/"):
            return Location(page, "telegram")
    return Location(str(url), "rss")


def address_to_fetch(source_url: str, settings: Settings) -> str:
    if source_url.startswith(f"{TELEGRAM}/s/"):
        return _telegram_base(settings) + source_url.removeprefix(TELEGRAM)
    return source_url


def slugs_for(location: Location) -> Iterator[str]:
    """The best first, without end."""
    url = httpx.URL(location.url)
    if location.crawler == "telegram":
        first = second = url.path.rpartition("/")[2].lower()
    else:
        site, path = _words(_site_name(url.host)), _words(url.path)
        first, second = "-".join(site or path[-2:]), "-".join(site + path[-2:])
    first, second = (each[:_SLUG_CHARACTERS].strip("-") or "feed" for each in (first, second))
    yield from (first, second)
    yield from (f"{second}-{number}" for number in count(2))


def _parse(text: str) -> httpx.URL:
    text = re.sub(r"^feed:(//)?", "", text, flags=re.IGNORECASE)
    if re.match(r"(localhost|127\.[\d.]+|\[::1\])(:\d+)?(/|$)", text):
        text = f"http://{text}"
    elif re.match(r"[\w-]+(\.[\w-]+)+(:\d+)?([/?]|$)", text):
        text = f"https://{text}"
    try:
        url = parse_url(text).copy_with(fragment=None)
    except HttpFailure:
        raise UsageError("That is not an http or https address or a t.me link.") from None
    if len(str(url)) > MAX_URL_CHARACTERS:
        raise UsageError(f"The address is longer than {MAX_URL_CHARACTERS:,} characters.")
    return url.copy_with(raw_path=url.raw_path)  # A bare host gains its slash.


def _channel(name: str) -> Location:
    if name.lower() in _TELEGRAM_PAGES or not re.fullmatch(_CHANNEL, name.lower()):
        raise UsageError("Only a public channel can be read: its link looks like t.me/name.")
    return Location(f"{TELEGRAM}/s/{name.lower()}", "telegram")


def _telegram_base(settings: Settings) -> str:
    return str(settings.news_telegram_base_url).rstrip("/").removesuffix("/s")


def _site_name(host: str) -> str:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        labels = host.rstrip(".").split(".")[:-1]
        return ".".join(labels[:-1] if len(labels) > 1 and labels[-1] in _SECOND_LEVELS else labels)
    return ""


def _words(text: str) -> list[str]:
    words = re.findall("[a-z0-9_]+", anyascii(text).lower().replace("'", ""))
    return [word for each in words if (word := each.strip("_")) and word not in _DULL_WORDS]
