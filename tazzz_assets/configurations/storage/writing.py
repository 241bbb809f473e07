"""Storing sheets: slim with their text in the archive, or in the old form byte for byte.

A sheet is slimmed only if the oracle finds that no consumer can tell the difference.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec
from msgspec import Struct

from resources.compression import DamagedFrame
from resources.db.connections import Connection
from tazzz_assets.configurations.parsing import consumers
from tazzz_assets.configurations.parsing.schema import BadSheet
from tazzz_assets.configurations.storage import archive, rows
from tazzz_assets.configurations.storage.archive import newest_dictionary
from tazzz_assets.configurations.storage.forms import NewSheet, SheetKey, SheetValues, Texts, parse_texts
from tazzz_assets.configurations.storage.keys import note_keys, read_whitelist, unknown_paths
from tazzz_assets.configurations.storage.rows import SheetRow, SlimForm, decode_slim
from tazzz_assets.enrichment.glossary.store import current_glossary

SLIM_LEVEL = 12
ARCHIVE_LEVEL = 6
# The fingerprint of a slim form that an earlier whitelist cut, and that needs the archive to be cut again.
UNKNOWN_WHITELIST = 0


class SlimResult(NamedTuple):
    form: SlimForm | None
    fault: str = ""  # Why there is no form.
    is_malformed: bool = False
    unknown_paths: Sequence[str] = ()


def encode_slim(values: SheetValues) -> bytes:
    """Encodes the values with sorted keys. Each car's cells come in another order, so this halves a frame."""
    return msgspec.json.encode(values, order="sorted")


class Slimmer:
    """The maker of slim forms. It reads the database only when it is created, so threads may share it."""

    def __init__(self, conn: Connection) -> None:
        self.whitelist = read_whitelist(conn)
        self.slim_dictionary = newest_dictionary(conn, "slim")
        self.archive_dictionary = newest_dictionary(conn, "archive")
        self._glossary = current_glossary(conn)

    def slim(self, row: SheetRow, beneath: SheetValues) -> SlimResult:
        """Returns the row's slim form, or why it has none.

        A column without text keeps its value in `beneath`, uncut: that may be the only copy.
        """
        before, malformed = parse_texts(row.texts, beneath)
        if malformed:
            causes = "; ".join(f"{column}: {cause}" for column, cause in malformed.items())
            return SlimResult(None, causes, is_malformed=True)
        paths = unknown_paths(before)
        try:
            frame = self._frame(row, before)
            # The frame is decoded as the API decodes it.
            after = decode_slim(frame, self.slim_dictionary.dictionary, defers_copies=True)
            fault = self._difference(before, after)
        except BadSheet as error:
            fault = f"it is not a sheet: {error}"
        except Exception as error:  # All of this is pure, so the cause is this sheet and never an outage.
            fault = f"{type(error).__name__}: {error}"
        return (
            SlimResult(None, fault, False, paths)
            if fault
            else SlimResult(self._form(row, frame), "", False, paths)
        )

    def _frame(self, row: SheetRow, before: SheetValues) -> bytes:
        choices = zip(row.texts, before, self.whitelist.cut(before), strict=True)
        kept = SheetValues(*(whole if text is None else cut for text, whole, cut in choices))
        return self.slim_dictionary.dictionary.compress(encode_slim(kept), SLIM_LEVEL)

    def _difference(self, before: SheetValues, after: SheetValues) -> str:
        if self._served(before) != self._served(after):
            return "the served sheet would differ"
        if consumers.engine_figures(before.config) != consumers.engine_figures(after.config):
            return "its cars would get another power or displacement"
        return ""

    def _served(self, values: SheetValues) -> bytes:
        return consumers.served_sheet(*values, self._glossary)

    def _form(self, row: SheetRow, frame: bytes) -> SlimForm:
        entry, originals = None, row.live_originals
        is_all_cut = not any(originals) or row.slim_whitelist == self.whitelist.fingerprint
        if any(text is not None for text in row.texts):
            packed = archive.pack(row.texts)
            digest, dictionary, _ = self.archive_dictionary
            entry = archive.ArchiveEntry(
                archive.digest_of(packed), digest, dictionary.compress(packed, ARCHIVE_LEVEL)
            )
            originals = [
                old if text is None else entry.digest for old, text in zip(originals, row.texts, strict=True)
            ]
        whitelist = self.whitelist.fingerprint if is_all_cut else UNKNOWN_WHITELIST
        return SlimForm(frame, self.slim_dictionary.digest, whitelist, originals, entry)


class StoreResult(Struct):
    created: list[SheetKey] = []
    updated: list[SheetKey] = []
    unchanged: list[SheetKey] = []
    left_as_text: dict[SheetKey, str] = {}  # Stored, but not slim, and why.
    refused: dict[SheetKey, str] = {}
    new_keys: list[str] = []


def store_sheets(conn: Connection, sheets: Iterable[NewSheet], *, legacy: bool = False) -> StoreResult:
    """Stores sheets in the caller's transaction. Of two with one key, the later wins."""
    stored, slimmer = StoreResult(), Slimmer(conn)
    paths: set[str] = set()
    for key, sheet in sorted({sheet.key: sheet for sheet in sheets}.items()):
        if (texts := _storable_texts(sheet)) is None:
            stored.refused[key] = "it holds a NUL or half a surrogate pair, which Postgres cannot store"
            continue
        old, is_new = rows.lock_row(conn, key)
        try:
            row = _replaced(conn, slimmer, old, texts)
        except DamagedFrame as error:
            stored.refused[key] = f"its stored Russian copies are damaged ({error}); run `configs restore`"
            continue
        if not is_new and _is_unchanged(conn, old, row, texts, legacy):
            stored.unchanged.append(key)
            continue
        slimmed = None if legacy else slimmer.slim(row, row.slim_values(conn))
        paths.update(slimmed.unknown_paths if slimmed else unknown_paths(parse_texts(texts)[0]))
        if slimmed and slimmed.form:
            rows.write_slim(conn, row, slimmed.form)
        else:
            rows.write_text(conn, row)
            if slimmed:
                stored.left_as_text[key] = slimmed.fault
        (stored.created if is_new else stored.updated).append(key)
    stored.new_keys = note_keys(conn, paths)
    return stored


def _storable_texts(sheet: NewSheet) -> Texts | None:
    try:
        texts = sheet.texts
    except UnicodeEncodeError:
        return None
    return None if any(text and b"\0" in text for text in texts) else texts


def _replaced(conn: Connection, slimmer: Slimmer, old: SheetRow, texts: Texts) -> SheetRow:
    """Returns the row with the new texts. Its Russian copies stay if none came and the sheet is the same."""
    if texts[2] is None and texts[3] is None and (any(old.texts[2:]) or any(old.originals[2:])):
        was, now = parse_texts(old.texts, old.slim_values(conn))[0], parse_texts(texts)[0]
        if slimmer.whitelist.cut(was)[:2] == slimmer.whitelist.cut(now)[:2]:
            return old._replace(
                texts=[*texts[:2], *old.texts[2:]], originals=[None, None, *old.originals[2:]]
            )
    return old._replace(texts=texts, originals=rows.NO_ORIGINALS)


def _is_unchanged(conn: Connection, old: SheetRow, row: SheetRow, texts: Texts, legacy: bool) -> bool:
    if legacy:
        return list(old.texts) == list(row.texts) and old.live_originals == row.live_originals
    if old.slim_zstd is None or any(text is not None for text in old.texts):
        return False
    digest = archive.digest_of(archive.pack(texts))
    named = [kept if text is None else digest for kept, text in zip(row.originals, texts, strict=True)]
    try:
        old.slim_values(conn)
        return list(old.originals) == named and archive.reads_back(conn, old.key, digest, texts)
    except DamagedFrame:  # Storing it again mends it.
        return False
