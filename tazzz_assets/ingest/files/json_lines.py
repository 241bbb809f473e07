"""JSON Lines: each line is a row of a table, or a platform's whole reply."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from resources.parsing import PastLimit
from resources.parsing.json_text import parse_json
from tazzz_assets.ingest.files.documents import NOT_A_CAR, platform_records, table_records
from tazzz_assets.ingest.files.encoding import Line
from tazzz_assets.ingest.files.records import Outcome, Source, parse_record, rejected
from tazzz_assets.ingest.files.tally import RowTally
from tazzz_assets.listings.errors import BadFile, NoListings
from tazzz_assets.platforms.adapter import Document

_LINES_TO_JUDGE = 20
_COMMENT_STARTS = ("#", "//", "```")


def is_json_lines(head: list[Line]) -> bool:
    """In a single JSON document, under half of the lines can be whole objects, and never the first."""
    filled = [line for line in head if line.text.strip()][:_LINES_TO_JUDGE]
    are_objects = [_is_object(line.text) for line in filled]
    return len(filled) > 1 and (are_objects[0] or sum(are_objects) * 2 >= len(filled))


def read_json_lines(head: list[Line], rest: Iterator[Line], source: Source) -> Iterator[Outcome]:
    """A log whose first lines hold no car is skipped, rather than rejected line by line."""
    if not any(_has_cars(line.text, source) for line in head):
        raise NoListings("JSON Lines whose records do not name a make and a year, mileage, price or VIN")
    table_keys = None  # A line with the keys of the table's last row need not be shown to every adapter.
    comments = RowTally()
    for line in chain(head, rest):
        text = line.text.strip().removesuffix(",")
        if line.fault:
            yield rejected(line.number, line.fault, line.text)
        elif text.startswith(_COMMENT_STARTS):
            comments.count_cells([text])
        elif text:
            comments.count_car()
            try:
                document = Document(source.file_name, text)
                if not isinstance(document.json, dict):
                    raise BadFile("the line is not a JSON object")
                keys = document.json.keys()
                records = None if keys == table_keys else platform_records(document)
                if records is None and (records := table_records(document, source)):
                    table_keys = keys
                if records is None:
                    raise NoListings(NOT_A_CAR)
            except (BadFile, NoListings, PastLimit) as error:
                yield rejected(line.number, str(error).replace("JSON at line 1:", "JSON:"), text)
            else:
                for item in records.items:
                    yield parse_record(records.parse, item, line.number)


def _has_cars(text: str, source: Source) -> bool:
    document = Document(source.file_name, text)
    with suppress(NoListings):
        return _is_object(text) and bool(platform_records(document) or table_records(document, source))
    return False


def _is_object(text: str) -> bool:
    with suppress(ValueError, PastLimit):
        return text.lstrip().startswith("{") and isinstance(parse_json(text), dict)
    return False
