"""Importing an operator's glossary: reading the file, storing its entries and updating the cars."""

import json
import re
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

from msgspec import Struct

from resources.db.batches import BatchRunner, commit_batch
from resources.errors import OperatorError, UsageError
from resources.parsing import PastLimit
from resources.parsing.json_text import JsonText
from tazzz_assets.enrichment.entry_files import documents, tables
from tazzz_assets.enrichment.entry_files.rows import MAX_ROWS, CheckedRows, Reject, Row, check_rows
from tazzz_assets.enrichment.glossary import Domain, Glossary, shipped_glossary
from tazzz_assets.enrichment.glossary.store import current_glossary, store_entries
from tazzz_assets.enrichment.glossary.vocabulary import term_key
from tazzz_assets.enrichment.translation.retranslation import retranslate_cars
from tazzz_assets.ingest.files import RejectedRow, find_files
from tazzz_assets.ingest.files.delimited import Splitter
from tazzz_assets.ingest.files.encoding import Line, detect_encoding, read_lines
from tazzz_assets.ingest.files.limits import MB
from tazzz_assets.ingest.files.packed import unpack
from tazzz_assets.ingest.importer import FileNote
from tazzz_assets.ingest.journal import storable
from tazzz_assets.listings.errors import BadFile

MAX_FILE_BYTES = 16 * MB
MAX_WORKBOOK_TEXT_BYTES = 5 * MB
REPORTED_REJECTS = 100

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# Of those that split as many lines, the first wins: a translation may well hold a comma.
_SEPARATORS = ("\t", ";", "|", "=", ",")
_STATED_SEPARATOR = re.compile(r'"?sep=([^"\r\n])', re.IGNORECASE)
_JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*[\[{"\]])')
_EAST_ASIAN = ("cp949", "gb18030")
_ASIDE = re.compile(r"^(?:```|//).*", re.MULTILINE)  # A fence or a comment around pasted text.
_RUSSIAN_WORD = re.compile("[а-яё]{3}", re.IGNORECASE)
_SAMPLE_LINES = 200
_MAX_CELLS = 2_500_000
_TOO_LONG = f"a glossary may have {MAX_ROWS:,} rows; split it"


class GlossaryReport(Struct):
    """The first four count the file's terms."""

    stored: int = 0
    unchanged: int = 0
    not_filled_in: int = 0
    rejected: int = 0
    updated_cars: int = 0
    first_rejects: list[FileNote] = []


def import_glossary(runner: BatchRunner, path: Path) -> GlossaryReport:
    """The cars' cards follow through the outbox."""
    conn = runner.conn
    checked = read_glossary_file(path, current_glossary(conn))
    changed = commit_batch(conn, lambda: store_entries(conn, checked.entries))
    stored = len({term_key(entry.term) for entry in changed})
    return GlossaryReport(
        stored=stored,
        unchanged=len({term_key(entry.term) for entry in checked.entries}) - stored,
        not_filled_in=checked.not_filled_in,
        rejected=len(checked.rejects),
        updated_cars=retranslate_cars(runner),
        first_rejects=[
            FileNote(storable(str(path)), storable(cause), line)
            for line, cause in checked.rejects[:REPORTED_REJECTS]
        ],
    )


def read_glossary_file(path: Path, glossary: Glossary) -> CheckedRows:
    if path.is_dir():
        raise UsageError(f"{path} is a folder; give one file.")
    find_files([path])
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise BadFile(f"a glossary may have {MAX_FILE_BYTES // MB} MB")
        with path.open("rb") as stream:
            checked = check_rows(_read(stream), [shipped_glossary(), glossary])
        if checked == CheckedRows():
            raise BadFile("it holds no terms")
    except OSError as error:
        raise OperatorError(f"Cannot read {path}: {error.strerror}.") from error
    except (BadFile, PastLimit) as error:
        raise OperatorError(f"Nothing was imported from {path}: {error}.") from error
    checked.rejects.sort(key=lambda reject: reject.line or 0)
    return checked


def _read(stream: BinaryIO) -> Iterator[Row | Reject]:
    if stream.read(4) in _WORKBOOKS:
        return _read_workbook(stream)
    encoding = _encoding(stream)
    stream.seek(0)
    text = stream.read().decode(encoding, errors="replace").lstrip("\ufeff")
    if "\0" in text[:1024]:
        raise BadFile("it is not text or a workbook")
    text = _ASIDE.sub("", text)
    if _JSON_START.match(text):
        return _read_json(text)
    if sum(map(text.count, (*_SEPARATORS, "\r", "\n"))) > _MAX_CELLS:
        raise BadFile(f"a glossary may have {_MAX_CELLS:,} cells; split it")
    filled = (line for line in read_lines(stream, encoding) if _ASIDE.sub("", line.text).strip())
    lines = list(islice(filled, 2 * MAX_ROWS))
    if next(filled, None):
        raise BadFile(_TOO_LONG)
    if any(tables.is_missing_line(line.text) for line in lines[:_SAMPLE_LINES]):
        return _read_missing(lines)
    return _read_delimited(lines)


def _encoding(stream: BinaryIO) -> str:
    """Korean and Chinese code pages have Cyrillic too, and such a mixture misleads the usual detection."""
    stream.seek(0)
    content = stream.read()
    for encoding in ("utf-8", *_EAST_ASIAN):
        with suppress(UnicodeDecodeError):
            if _RUSSIAN_WORD.search(content.decode(encoding)):
                return encoding
    detected = detect_encoding(stream)
    if detected not in _EAST_ASIAN:
        return detected
    # A few words are valid in both; the right one gives characters that car terms are made of.
    shipped = shipped_glossary()
    usual = set("".join(chain(*map(shipped.table, Domain), (name for name, _ in shipped.catalogue.aliases))))
    return max(
        (detected, *_EAST_ASIAN),
        key=lambda encoding: sum(each in usual for each in content[:MB].decode(encoding, errors="replace")),
    )


def _read_workbook(stream: BinaryIO) -> Iterator[Row | Reject]:
    with closing(unpack("workbook", stream, MAX_WORKBOOK_TEXT_BYTES)) as sheets:
        for sheet, rows in sheets:
            filled = list(islice(rows, 2 * MAX_ROWS + 1))
            if len(filled) > 2 * MAX_ROWS:
                raise BadFile(_TOO_LONG)
            for row in tables.read_cells(filled):
                yield row._replace(cause=f"sheet {sheet!r}: {row.cause}") if isinstance(row, Reject) else row


def _read_json(text: str) -> Iterator[Row | Reject]:
    """One document, or several in a row as in JSON Lines. Numbers stay as they are written."""
    decoder = json.JSONDecoder(object_pairs_hook=documents.Pairs, parse_int=str, parse_float=str)
    source = JsonText(text, decoder)
    values, place, gap = [], 0, re.compile(r"[\s\x1a]*")
    try:
        while (skipped := gap.match(text, place)) and skipped.end() < len(text):
            value, place = source.value_at(skipped.end())
            values.append(value)
            if len(values) > MAX_ROWS:
                raise BadFile(_TOO_LONG)
        yield from documents.read_document(values[0] if len(values) == 1 else values)
    except json.JSONDecodeError as error:
        raise BadFile(f"broken JSON at line {error.lineno}, column {error.colno}: {error.msg}") from None


def _read_missing(lines: list[Line]) -> Iterator[Row | Reject]:
    for number, text, fault in lines:
        if row := Reject(number, fault) if fault else tables.read_missing_line(number, text):
            yield row


def _read_delimited(lines: list[Line]) -> Iterator[Row | Reject]:
    stated = _STATED_SEPARATOR.match(lines[0].text) if lines else None
    sample = [line for line in lines[:_SAMPLE_LINES] if not line.text.startswith("#")]

    def split_lines(separator: str) -> int:
        return sum(
            not isinstance(row, RejectedRow) and len(row.values) > 1 for row in Splitter(sample, separator)
        )

    separator = stated[1] if stated else max(_SEPARATORS, key=split_lines)
    if sample and not split_lines(separator):
        raise BadFile("no line has a tab, a comma or a semicolon between a term and its translation")
    rows = list(Splitter(lines[1:] if stated else lines, separator))
    yield from (Reject(row.line, row.cause) for row in rows if isinstance(row, RejectedRow))
    yield from tables.read_cells([row for row in rows if not isinstance(row, RejectedRow)])
