"""The selections of cars for a visitor's own pages, for alerts, and for a developer's look-ups."""

import re
from collections.abc import Iterable
from urllib.parse import unquote, urlsplit

import msgspec

from tazzz_assets.cards.read.reading import Cards
from tazzz_assets.cards.read.selection import IS_VISIBLE, Selection, select_car, select_cars
from tazzz_assets.catalog.parameters import BadParameter
from tazzz_assets.catalog.query import PageQuery
from tazzz_assets.catalog.sorts import Sort, decode_position
from tazzz_assets.platforms.adapter import PlatformAdapter
from tazzz_assets.platforms.registry import REGISTRY

_IS_OWN = "EXISTS (SELECT FROM visitor_listings WHERE car_id = car.id AND visitor_id = %(visitor_id)s)"
_ORDER = "sort_key DESC, id"

MAX_URL_CHARS = 4000


def select_car_for(visitor_id: str | None, car_id: int) -> Selection:
    if visitor_id is None:
        return select_car(car_id)
    return _select_one(f"({IS_VISIBLE} OR {_IS_OWN})", visitor_id, car_id)


def select_own_listing(visitor_id: str, car_id: int) -> Selection:
    return _select_one(_IS_OWN, visitor_id, car_id)


def select_favorites(visitor_id: str, query: PageQuery) -> Selection:
    return _select_latest("visitor_favorites", "added_at", IS_VISIBLE, visitor_id, query)


def select_history(visitor_id: str, query: PageQuery) -> Selection:
    return _select_latest("visitor_views", "viewed_at", IS_VISIBLE, visitor_id, query)


def select_own_listings(visitor_id: str, query: PageQuery) -> Selection:
    return _select_latest("visitor_listings", "created_at", "true", visitor_id, query)


def _select_one(condition: str, visitor_id: str, car_id: int) -> Selection:
    sql = f"{select_cars('car.id')} WHERE car.id = %(car_id)s AND {condition}"
    return Selection(sql, {"visitor_id": visitor_id, "car_id": car_id})


def _select_latest(table: str, column: str, condition: str, visitor_id: str, query: PageQuery) -> Selection:
    parameters: dict[str, object] = {"visitor_id": visitor_id}
    if query.cursor:
        _, parameters["key"], parameters["car_id"] = decode_position(query.cursor, Sort.NEWEST)
        condition += f" AND {column} <= %(key)s AND ({column} < %(key)s OR car_id > %(car_id)s)"
    # It is sorted before the join, so that a page reads the rows of its own cars and of no others.
    sql = f"""{select_cars(f"own.{column}")} JOIN (
        SELECT car_id, {column} FROM {table} WHERE visitor_id = %(visitor_id)s ORDER BY {column} DESC, car_id
    ) AS own ON own.car_id = car.id
    WHERE {condition} ORDER BY sort_key DESC, own.car_id LIMIT {query.limit + 1:d}"""
    return Selection(sql, parameters, _ORDER, query.limit)


class _Identified(msgspec.Struct):
    id: int


def select_active(car_ids: Iterable[int]) -> Selection:
    sql = f"{select_cars('car.id')} WHERE id = ANY(%(car_ids)s::bigint[]) AND status = 'active'"
    return Selection(sql, {"car_ids": list(car_ids)})


def cards_by_id(cards: Cards) -> dict[int, bytes]:
    return {msgspec.json.decode(card, type=_Identified).id: card for card in cards.items}


def select_advert(url: str) -> Selection:
    """Selects the car of an advert's address.

    A car with that id as its own comes before one that has it as a copy's.
    """
    platform, advert_id = read_advert_url(url)
    sql = f"""{select_cars("source_id <> %(advert_id)s")} WHERE {IS_VISIBLE} AND car.id = ANY(ARRAY(
        SELECT id FROM parsed_cars WHERE platform = %(platform)s AND source_id = %(advert_id)s
        UNION ALL
        SELECT id FROM parsed_cars WHERE advert_ids @> ARRAY[%(advert_id)s::text] AND platform = %(platform)s
        UNION ALL
        SELECT id FROM parsed_cars
        WHERE starts_with(source_id, 'row-') AND site_url IN (%(url)s, %(bare_url)s)
    )) ORDER BY sort_key, status <> 'active', id DESC LIMIT 1"""
    bare_url = re.split("[?#]", url, maxsplit=1)[0]
    return Selection(sql, {"platform": platform, "advert_id": advert_id, "url": url, "bare_url": bare_url})


def read_advert_url(url: str) -> tuple[str, str]:
    """Returns the platform's code and the advert's id. Raises BadParameter."""
    if len(url) > MAX_URL_CHARS:
        raise BadParameter("url", f"is longer than {MAX_URL_CHARS:,} characters")
    try:
        parts = urlsplit(url if re.match("(?i)(?:[a-z]+:)?//", url) else f"//{url}")
    except ValueError:
        raise BadParameter("url", "is not a URL") from None
    adapter, pattern = _platform_at((parts.hostname or "").rstrip("."))
    found = re.search(pattern, f"{unquote(parts.path).rstrip('/')}?{parts.query}&", re.ASCII | re.IGNORECASE)
    if found is None:
        raise BadParameter("url", f"is a page of {adapter.title}, but not the address of an advert")
    return adapter.code, next(filter(None, found.groups()))


def _platform_at(host: str) -> tuple[PlatformAdapter, str]:
    sites = {urls.domain: (each, urls.id_pattern) for each in REGISTRY if (urls := each.advert_urls)}
    for domain, site in sites.items():
        if f".{host}".endswith(f".{domain}"):
            return site
    raise BadParameter("url", f"is on no known platform; use an advert on {', '.join(sites)}")
