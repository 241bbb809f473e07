"""Adding sources. Nothing is fetched."""

import html
import ipaddress
import re
from collections.abc import Iterator
from html.entities import html5
from itertools import count
from pathlib import Path
from typing import NamedTuple
from xml.parsers.expat import ExpatError

import httpx
from anyascii import anyascii

from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.errors import OperatorError, UsageError
from resources.http import HttpFailure, parse_url
from resources.http.addresses import is_loopback
from resources.parsing import PastLimit
from resources.parsing.xml_tree import local_name, parse_xml
from resources.settings import Settings
from tazzz_assets.news.collecting.parsing import MAX_URL_CHARACTERS, one_line, plain_text
from tazzz_assets.news.collecting.sources import Crawler
from tazzz_assets.news.decoding import decode_document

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

QUERIES = load_queries(__file__)
MAX_PRIORITY = 1_000_000
NO_DIRECTION = ""
_SLUG = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
_DIRECTION = re.compile(r"[a-z][a-z0-9_-]{0,31}")

MAX_FILE_BYTES = 5 * 2**20
MAX_SUBSCRIPTIONS = 5_000
MAX_AMPERSANDS = 100 * MAX_SUBSCRIPTIONS
_AMPERSAND = re.compile(r"&(#\d{1,7};|#x[0-9a-fA-F]{1,6};|\w{1,32};)?")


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


class Added(NamedTuple):
    slug: str
    is_new: bool


def add_source(
    conn: Connection,
    location: Location,
    *,
    slug: str | None = None,
    name: str | None = None,
    direction: str | None = None,
    priority: int | None = None,
) -> Added:
    """In a transaction. A source that is there already changes only in what is given."""
    if slug is not None and not _SLUG.fullmatch(slug):
        raise UsageError("A slug is up to 64 of a-z, digits, - and _, and starts with a letter or a digit.")
    if direction and not _DIRECTION.fullmatch(direction):
        raise UsageError("A direction is up to 32 of a-z, digits, - and _, and starts with a letter.")
    if abs(priority or 0) > MAX_PRIORITY:
        raise UsageError(f"A priority is between -{MAX_PRIORITY:,} and {MAX_PRIORITY:,}.")
    conn.execute(QUERIES["lock"])
    known = conn.execute(QUERIES["find"], {"url": location.url}).fetchone()
    if slug is not None and _owner(conn, slug) not in (None, known):
        raise UsageError(f"The slug {slug!r} belongs to a source with another address.")
    if slug is None and not known:
        slug = next(each for each in slugs_for(location) if not _owner(conn, each))
    given = {**location._asdict(), "slug": slug, "name": name, "direction": direction, "priority": priority}
    ((stored_slug,),) = conn.execute(
        QUERIES["update" if known else "insert"], given | {"id": known and known[0]}
    )
    return Added(stored_slug, is_new=not known)


def move_source(conn: Connection, slug: str, url: str) -> None:
    """It keeps its posts, and is read afresh at the new address."""
    conn.execute(QUERIES["move"], {"slug": slug, "url": url})


def _owner(conn: Connection, slug: str) -> tuple[int] | None:
    return conn.execute(QUERIES["find_slug"], {"slug": slug}).fetchone()


class OpmlFeed(NamedTuple):
    address: str
    name: str


def read_opml(path: Path) -> list[OpmlFeed]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise OperatorError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > MAX_FILE_BYTES:
        raise OperatorError(f"{path} is over the limit of {MAX_FILE_BYTES:,} bytes.")
    # Blank lines before the declaration are an error; with it gone, lines keep their numbers.
    markup = re.sub(r"<\?xml\s[^>]{0,200}>", "", decode_document(data), count=1)
    if markup.count("&") > MAX_AMPERSANDS:
        raise OperatorError(f"{path} has more than {MAX_AMPERSANDS:,} ampersands.")
    try:
        root = parse_xml(_AMPERSAND.sub(_escaped, markup))
    except ExpatError as error:
        raise OperatorError(f"{path} is not an OPML file: {error}.") from None
    except PastLimit as error:
        raise OperatorError(f"{path} is past a limit: {error}.") from None
    outlines = (each for each in root.iter() if local_name(each.tag).lower() == "outline")
    found = [subscription for each in outlines if (subscription := _subscription(each.attrib))]
    if not found:
        raise OperatorError(f"{path} lists no feeds: an OPML file has <outline> elements with an xmlUrl.")
    if len(found) > MAX_SUBSCRIPTIONS:
        raise OperatorError(f"{path} lists more than {MAX_SUBSCRIPTIONS:,} feeds.")
    return found


def _escaped(found: re.Match[str]) -> str:
    """Many exporters leave the & of an address bare, or use HTML's entities."""
    reference = found[1] or ""
    if reference.startswith("#") or reference in html5:
        return html.escape(html.unescape(found[0]))
    return f"&amp;{reference}"


def _subscription(attributes: dict[str, str]) -> OpmlFeed | None:
    given = {name.lower(): value.strip() for name, value in attributes.items()}
    address, page = given.get("xmlurl"), given.get("url") or given.get("htmlurl") or ""
    if not address and ("t.me/" in page or given.get("type", "").lower() in ("rss", "atom")):
        address = page
    name = one_line(plain_text(given.get("title") or given.get("text") or ""))
    return OpmlFeed(address, name) if address else None
