"""One record's way to a clean listing, or to a rejection that keeps it."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec

from resources.parsing import PastLimit
from tazzz_assets.ingest.files.limits import MAX_RECORD_BYTES, MAX_REJECTED_RAW_BYTES, MB
from tazzz_assets.listings.errors import BadListing
from tazzz_assets.listings.model import Listing
from tazzz_assets.platforms.registry import clean_listing


class RejectedRow(NamedTuple):
    line: int | None  # From 1: a physical line, a sheet's row, or a record's place in its document.
    cause: str
    raw: bytes


Outcome = Listing | RejectedRow


class Source(NamedTuple):
    file_name: str
    default_platform: str  # Of the plain table's rows that name none.
    on_note: Callable[[list[str]], None] = lambda cells: None  # Gets a table's title and closing rows.


def parse_record(parse: Callable[[Any], Listing], record: Any, line: int) -> Outcome:
    raw = _payload(record)
    if len(raw) > MAX_RECORD_BYTES:
        return rejected(line, f"the record has more than {MAX_RECORD_BYTES // MB} MB", raw)
    try:
        parsed = parse(record)
        listing = clean_listing(parsed)
    except (BadListing, PastLimit) as error:
        return rejected(line, str(error), raw)
    except Exception as error:  # A shape that no adapter foresaw must not cost the rest of the file.
        return rejected(line, f"the record has an unexpected shape: {error!r:.200}", raw)
    listing.raw, listing.line = raw, line
    listing.is_country_assumed = str(parsed.country).strip().upper() != listing.country
    return listing


def rejected(line: int | None, cause: str, raw: str | bytes) -> RejectedRow:
    if isinstance(raw, str):
        raw = raw.encode(errors="surrogateescape")  # Gives back the bytes that could not be decoded.
    storable_cause = cause.encode(errors="backslashreplace").decode().replace("\0", "\\0")
    return RejectedRow(line, storable_cause, raw[:MAX_REJECTED_RAW_BYTES])


def _payload(record: Any) -> bytes:
    if isinstance(record, str):
        return record.encode(errors="replace")
    try:
        return msgspec.json.encode(record)
    except UnicodeEncodeError:  # Half of a surrogate pair, which JSON can spell and UTF-8 cannot.
        return json.dumps(record).encode()
