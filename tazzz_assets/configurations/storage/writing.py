"""Storing new sheets: slim with their text in the archive, or in the old form byte for byte."""

from collections.abc import Iterable

from msgspec import Struct

from resources.compression import DamagedFrame
from resources.db.connections import Connection
from tazzz_assets.configurations.storage import archive, rows
from tazzz_assets.configurations.storage.forms import NewSheet, SheetKey, Texts, parse_texts
from tazzz_assets.configurations.storage.keys import note_keys, unknown_paths
from tazzz_assets.configurations.storage.rows import Row
from tazzz_assets.configurations.storage.slimming import Slimmer


class Stored(Struct):
    created: list[SheetKey] = []
    updated: list[SheetKey] = []
    unchanged: list[SheetKey] = []
    left_as_text: dict[SheetKey, str] = {}  # Stored, but not slim, and why.
    refused: dict[SheetKey, str] = {}
    new_keys: list[str] = []


def store_sheets(conn: Connection, sheets: Iterable[NewSheet], *, legacy: bool = False) -> Stored:
    """Of two sheets with one key, the later counts. Call it in a transaction."""
    stored, slimmer = Stored(), Slimmer(conn)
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
        verdict = None if legacy else slimmer.slim(row, row.slim_values(conn))
        paths.update(verdict.unknown_paths if verdict else unknown_paths(parse_texts(texts)[0]))
        if verdict and verdict.form:
            rows.write_slim(conn, row, verdict.form)
        else:
            rows.write_text(conn, row)
            if verdict:
                stored.left_as_text[key] = verdict.fault
        (stored.created if is_new else stored.updated).append(key)
    stored.new_keys = note_keys(conn, paths)
    return stored


def _storable_texts(sheet: NewSheet) -> Texts | None:
    try:
        texts = sheet.texts
    except UnicodeEncodeError:
        return None
    return None if any(text and b"\0" in text for text in texts) else texts


def _replaced(conn: Connection, slimmer: Slimmer, old: Row, texts: Texts) -> Row:
    """A sheet that brings no Russian copies keeps the stored ones, as long as it says what it said."""
    if texts[2] is None and texts[3] is None and (any(old.texts[2:]) or any(old.originals[2:])):
        was, now = parse_texts(old.texts, old.slim_values(conn))[0], parse_texts(texts)[0]
        if slimmer.whitelist.cut(was)[:2] == slimmer.whitelist.cut(now)[:2]:
            return old._replace(
                texts=[*texts[:2], *old.texts[2:]], originals=[None, None, *old.originals[2:]]
            )
    return old._replace(texts=texts, originals=rows.NO_ORIGINALS)


def _is_unchanged(conn: Connection, old: Row, row: Row, texts: Texts, legacy: bool) -> bool:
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
