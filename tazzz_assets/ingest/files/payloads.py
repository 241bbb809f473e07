"""Reading a stored record again, without the file that it came in."""

from collections.abc import Callable
from functools import partial
from typing import Any

from tazzz_assets.ingest.files.documents import table_records
from tazzz_assets.ingest.files.records import FileContext, Outcome, parse_record
from tazzz_assets.listings.codes import RecordKind
from tazzz_assets.listings.errors import BadFile, BadListing, NoListings
from tazzz_assets.listings.model import Listing
from tazzz_assets.platforms.adapter import Document
from tazzz_assets.platforms.avito import parsing as avito_advert
from tazzz_assets.platforms.che168 import parsing as che168_api
from tazzz_assets.platforms.dongchedi import parsing as dongchedi_records
from tazzz_assets.platforms.encar import parsing as encar_adverts
from tazzz_assets.platforms.mobile_de import parsing as mobile_de_search
from tazzz_assets.platforms.registry import REGISTRY

# An adapter knows these JSON records only by the reply or page around them, which is not kept.
_UNWRAPPED: dict[tuple[str, RecordKind], Callable[[Any], Listing]] = {
    ("avito", RecordKind.DETAIL): avito_advert.parse_advert,
    ("che168", RecordKind.SEARCH): che168_api.parse_search_row,
    ("che168", RecordKind.DETAIL): che168_api.parse_detail,
    ("dongchedi", RecordKind.SEARCH): dongchedi_records.parse_search_row,
    ("dongchedi", RecordKind.DETAIL): dongchedi_records.parse_detail,
    ("encar", RecordKind.SEARCH): encar_adverts.parse_search_row,
    ("mobile_de", RecordKind.SEARCH): mobile_de_search.parse_search_result,
}


def read_payload(raw: bytes, platform: str, kind: RecordKind, file_name: str) -> Outcome:
    parse = partial(_parse, FileContext(file_name, platform), kind)
    return parse_record(parse, raw.decode(errors="replace"), 1)


def _parse(source: FileContext, kind: RecordKind, text: str) -> Listing:
    # A row goes in a list of one, the form in which an adapter knows the rows of its JSON export.
    document = Document(source.file_name, f"[{text}]" if kind is RecordKind.EXPORT else text)
    try:
        parse = _UNWRAPPED.get((source.default_platform, kind))
        if parse and document.json is not None:
            return parse(document.json)
        records = REGISTRY.get(source.default_platform).read_document(document)
        if records is None and kind is RecordKind.EXPORT:
            records = table_records(document, source)
    except (BadFile, NoListings) as error:
        raise BadListing(str(error)) from error
    if not (records and records.items):
        raise BadListing("no adapter recognises the record")
    return records.parse(records.items[0])
