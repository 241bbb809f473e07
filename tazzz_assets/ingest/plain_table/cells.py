"""Reading one cell into the facts that it states. A `BadListing` here says what is wrong with the value."""

import ast
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from decimal import Decimal
from functools import partial
from typing import Any

import msgspec

from tazzz_assets.ingest.plain_table.units import CURRENCIES, lookup, words_of
from tazzz_assets.listings.codes import PriceKind, SellerKind, Status
from tazzz_assets.listings.errors import BadListing
from tazzz_assets.listings.identity import clean_source_name
from tazzz_assets.listings.validation import MAX_LIST_ITEMS, full_vin, is_url, max_chars
from tazzz_assets.listings.values import fuel_of, hybrid_fuel_of, hybrid_kind_of
from tazzz_assets.platforms.registry import REGISTRY

Facts = dict[str, Any]

_WHOLE_AS_FLOAT = re.compile(r"(\d+)[.,]0+")
_GROUPED_ID = re.compile(r"\d{1,3}(?:[ ,]\d{3})+(?:\.0+)?")
_SCIENTIFIC = re.compile(r"\d(?:[.,](\d+)[eE]\+?|[eE]\+)(\d{1,2})")
# Python's own parser takes a thousand bytes for each item of a list, so it gets only short and flat ones.
_LITERAL = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+"|None|True|False|-?[\d.]++"""
_FLAT_LIST = re.compile(rf"\[(?:\s*+(?:{_LITERAL})\s*+,?+){{0,{2 * MAX_LIST_ITEMS}}}\s*+\]")
_LIST_SEPARATOR = re.compile(r"[;|\n]|,(?!\d)")
_CYRILLIC_TWINS = str.maketrans("АВЕКМНРСТУХ", "ABEKMHPCTYX")
_NEXT_URL = re.compile(r"[\s,;|](?=https?://)", re.IGNORECASE)


def read_text(field: str, cell: str) -> Facts:
    return {field: _fitting(field, " ".join(cell.split()))}


def read_description(cell: str) -> Facts:
    return {"description": _fitting("description", "\n".join(cell.splitlines()))}


def read_name(field: str, cell: str) -> Facts:
    """Reads a name such as the model `2107`, which a spreadsheet may give back as `2107.0`."""
    whole = _WHOLE_AS_FLOAT.fullmatch(cell)
    return read_text(field, whole[1] if whole else cell)


def read_make_and_model(cell: str) -> Facts:
    words = cell.split()
    make_length = 2 if " ".join(words[:2]).casefold() in TWO_WORD_MAKES else 1
    make, model = " ".join(words[:make_length]), " ".join(words[make_length:])
    return read_text("make_original", make) | (read_text("model_original", model) if model else {})


def read_id(cell: str) -> Facts:
    """Undoes what a spreadsheet does to a number, as far as it kept the digits."""
    if cell.isdigit():
        return {"source_id": _fitting("source_id", cell)}
    line = " ".join(cell.split())
    if _GROUPED_ID.fullmatch(line):
        line = line.replace(" ", "").replace(",", "")
    elif scientific := _SCIENTIFIC.fullmatch(line):
        if len(scientific[1] or "") < int(scientific[2]):
            raise BadListing("has lost digits in a spreadsheet; format the column as text and save again")
        line = f"{Decimal(line.replace(',', '.')):f}"
    return read_name("source_id", line)


def read_source_name(cell: str) -> Facts:
    try:
        return {"source_name": clean_source_name(cell)}
    except ValueError as error:
        raise BadListing(str(error)) from None


def read_vin(cell: str) -> Facts:
    """Reads a full VIN. A masked one or a Japanese frame number is no mistake, and no VIN either."""
    return {"vin": full_vin("".join(cell.upper().translate(_CYRILLIC_TWINS).split()))}


def read_label(field: str, meaning_of: Callable[[str], Any], examples: str, cell: str) -> Facts:
    meaning = meaning_of(cell)
    if meaning is None:
        raise BadListing(f"is not a known {field.replace('_', ' ')}; use {examples}")
    return {field: meaning}


def meaning_in(labels: Mapping[str, Any], cell: str) -> Any:
    return labels.get(" ".join(words_of(cell)))


def boolean_of(cell: str) -> bool | None:
    answer = meaning_in(BOOLEANS, cell)
    return None if answer is None else answer == "yes"


def country_of(cell: str) -> str | None:
    return meaning_in(COUNTRIES, cell) or _latin_code(cell, 2)


def currency_of(cell: str) -> str | None:
    return meaning_in(CURRENCIES, cell) or _latin_code(cell, 3)


def platform_of(cell: str) -> str | None:
    words = words_of(cell)
    named = (one.code for one in REGISTRY if words in (words_of(one.code), words_of(one.title)))
    return next(named, None)


def fuel_facts(cell: str) -> Facts:
    facts = {"fuel": fuel_of(cell), "hybrid_kind": hybrid_kind_of(cell), "hybrid_fuel": hybrid_fuel_of(cell)}
    return {field: value for field, value in facts.items() if value}


def read_url(field: str, cell: str) -> Facts:
    return {field: _url(field, cell)}


def read_photos(cell: str) -> Facts:
    return _read_list("photos", _NEXT_URL, partial(_url, "photos"), cell)


def read_labels(field: str, cell: str) -> Facts:
    return _read_list(field, _LIST_SEPARATOR, lambda item: _fitting(field, " ".join(item.split())), cell)


def read_json(field: str, kind: type, cell: str) -> Facts:
    try:
        return {field: msgspec.json.decode(cell, type=kind, strict=False)}
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise BadListing(f"is not the JSON of {field}: {error}") from None


def _read_list(field: str, separator: re.Pattern[str], read_item: Callable[[str], str], cell: str) -> Facts:
    items = [item.strip(" \t\r\n,;|") for item in _bracketed_items(cell) or separator.split(cell)]
    if len(items) > MAX_LIST_ITEMS:
        raise BadListing(f"has more than {MAX_LIST_ITEMS} items")
    return {field: [read_item(item) for item in items if item and item != "[]"]}


def _bracketed_items(cell: str) -> list[str] | None:
    """Returns the items of a list as JSON or pandas writes it."""
    if cell.startswith("["):
        is_flat = _FLAT_LIST.fullmatch(cell)
        for parse in (msgspec.json.decode, ast.literal_eval) if is_flat else (msgspec.json.decode,):
            with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
                return [str(item) for item in parse(cell) if item is not None]
    return None


def _url(field: str, text: str) -> str:
    if not is_url(_fitting(field, text)):
        raise BadListing("is not an http or https address")
    return text


def _fitting(field: str, text: str) -> str:
    if len(text) > max_chars(field):
        raise BadListing(f"is longer than {max_chars(field)} characters")
    return text


def _latin_code(cell: str, length: int) -> str | None:
    return cell.upper() if len(cell) == length and cell.isascii() and cell.isalpha() else None


# These are compared with a whole cell in lower case.
ABSENT = frozenset(
    {
        *("-", "--", "---", "–", "—", "?", "null", "none", "nan", "nat", "n/a", "na", "<na>", "\\n", "#n/a"),
        *("unknown", "#н/д", "н/д", "нет данных", "неизвестно", "не указан", "не указана", "не указано"),
    }
)

# The rest are compared with a cell's words, in lower case and without punctuation.
BOOLEANS = lookup({"yes": "true|t|yes|y|1|1 0|да|есть|истина", "no": "false|f|no|n|0|0 0|нет|ложь"})
STATUSES = lookup(
    {
        Status.ACTIVE: "active|available|for sale|in stock|активно|активен|активный|активна|в продаже"
        "|продается|в наличии",
        Status.SOLD: "sold|продан|продана|продано",
        Status.REMOVED: "removed|inactive|archived|deleted|снят|снята|снято|снят с продажи|снято с продажи"
        "|удален|удалено|архив|в архиве",
    }
)
PRICE_KINDS = lookup(
    {
        PriceKind.SALE: "sale|продажа",
        PriceKind.LEASE: "lease|leasing|rent|лизинг|аренда",
        PriceKind.PLACEHOLDER: "placeholder",
        PriceKind.ON_REQUEST: "on request|price on request|negotiable|poa|по запросу|цена по запросу"
        "|договорная|цена договорная|по договоренности",
    }
)
SELLER_KINDS = lookup(
    {
        SellerKind.DEALER: "dealer|company|дилер|официальный дилер|автодилер|автосалон|салон|компания",
        SellerKind.PRIVATE: "private|owner|individual|частное лицо|частник|частный|собственник|физлицо",
    }
)
COUNTRIES = lookup(
    {
        "RU": "россия|рф|российская федерация|russia|rus",
        "KR": "корея|южная корея|korea|south korea|kor",
        "CN": "китай|кнр|china|chn",
        "DE": "германия|germany|deu",
        "JP": "япония|japan|jpn",
        "US": "сша|usa|united states",
        "AE": "оаэ|uae",
        "BY": "беларусь|белоруссия|belarus",
        "KZ": "казахстан|kazakhstan",
        "KG": "киргизия|кыргызстан|kyrgyzstan",
        "AM": "армения|armenia",
        "GE": "грузия|georgia",
    }
)
NEW_CAR = frozenset({"новый", "новая", "новый автомобиль", "без пробега", "new"})
TWO_WORD_MAKES = frozenset(
    {
        *("land rover", "alfa romeo", "aston martin", "great wall", "rolls royce", "mercedes benz"),
        *("li auto", "ssang yong", "ленд ровер", "альфа ромео", "мерседес бенц"),
    }
)
