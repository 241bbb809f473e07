"""The archive as a file: moving it out of the database and back, and dropping it.

The file is a zip of the stored frames, their dictionaries and a manifest.
"""

import io
import os
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Annotated, BinaryIO, Literal
from uuid import UUID

import msgspec
import zstandard
from msgspec import Meta, Struct
from psycopg.sql import SQL

from resources.compression import DamagedFrame, Dictionary
from resources.db.batches import Progress, chunks, commit_batch
from resources.db.queries import fetch_rows, fetch_values, load_queries
from resources.errors import OperatorError, UsageError
from resources.files.disk import MB, require_free_space
from resources.files.home import opened_folder, try_lock
from tazzz_assets.configurations.diet import space
from tazzz_assets.configurations.diet.context import DietContext
from tazzz_assets.configurations.storage.archive import (
    ArchiveEntry,
    add_dictionary,
    load_dictionary,
    put_entry,
)
from tazzz_assets.configurations.storage.forms import SheetKey, SourceName
from tazzz_assets.configurations.storage.rows import key_arrays

MANIFEST = "manifest.json"
MAX_DIRECTORY_BYTES = 24 * MB  # 200,000 sheets.
MAX_MEMBER_BYTES = 32 * MB
MAX_DICTIONARIES_BYTES = 64 * MB
MAX_SHEET_BYTES = 128 * MB  # Unpacked.
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError, OverflowError)

QUERIES = load_queries(__file__)
ARCHIVE: space.Table = "configuration_archive"
DROP_WARNING = (
    "Without the archive the original text cannot be restored, and no key can be added to the slim sheets."
)


class ManifestEntry(Struct, array_like=True, frozen=True):
    config_car_id: Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
    source: SourceName
    digest: UUID
    dictionary: Annotated[str, Meta(pattern="^[0-9a-f]{64}$")] | None

    @property
    def key(self) -> SheetKey:
        return SheetKey(self.config_car_id, self.source)

    @property
    def member(self) -> str:
        return f"{self.source}/{self.config_car_id}/{self.digest.hex}.zst"


class ArchiveManifest(Struct):
    format: Literal["tazzz spec sheet archive 1"]
    entries: list[ManifestEntry]


def _dictionary_member(digest_hex: str) -> str:
    return f"dictionaries/{digest_hex}"


class ArchiveFile:
    """An open archive file, whose manifest and dictionaries have been checked."""

    def __init__(self, packed: zipfile.ZipFile, path: Path) -> None:
        self._zip, self._path = packed, path
        with _refusing(path):
            self.entries = msgspec.json.decode(self._read(MANIFEST), type=ArchiveManifest).entries
            names = {listed.dictionary for listed in self.entries if listed.dictionary}
            if (
                sum(packed.getinfo(_dictionary_member(name)).file_size for name in names)
                > MAX_DICTIONARIES_BYTES
            ):
                raise DamagedFrame(f"its dictionaries are over {MAX_DICTIONARIES_BYTES // MB} MB")
            self.dictionaries = {name: Dictionary(self._read(_dictionary_member(name))) for name in names}
            if any(sha256(each.content).hexdigest() != name for name, each in self.dictionaries.items()):
                raise DamagedFrame("a dictionary does not match its hash")

    def verified(self, listed: ManifestEntry) -> ArchiveEntry:
        """Returns the entry, once it has been unpacked and found to match its hash."""
        name = listed.dictionary
        with _refusing(self._path, f"sheet {listed.config_car_id} ({listed.source}): "):
            entry = ArchiveEntry(
                listed.digest, bytes.fromhex(name) if name else None, self._read(listed.member)
            )
            if zstandard.frame_content_size(entry.texts_zstd) > MAX_SHEET_BYTES:
                raise DamagedFrame(f"it unpacks to over {MAX_SHEET_BYTES // MB} MB")
            entry.open(self.dictionaries[name] if name else Dictionary())
        return entry

    def _read(self, member: str) -> bytes:
        info = self._zip.getinfo(member)
        if info.file_size > MAX_MEMBER_BYTES:
            raise DamagedFrame(f"{member} is over {MAX_MEMBER_BYTES // MB} MB")
        # A header may understate the size, and `zipfile` can bound only what Deflate unpacks to.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise DamagedFrame(f"{member} is compressed with another method than Deflate")
        with self._zip.open(info) as stream:
            return stream.read(info.file_size + 1)


class _BoundedFile(io.FileIO):
    """A file that refuses large reads: `zipfile` reads its directory whole, into ten times its size."""

    max_piece_bytes = MAX_DIRECTORY_BYTES

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > self.max_piece_bytes:
            raise DamagedFrame(f"its directory is over {self.max_piece_bytes // MB} MB")
        return super().read(size)


@contextmanager
def open_archive_file(path: Path) -> Iterator[ArchiveFile]:
    with _refusing(path):
        file = _BoundedFile(path)
    with file:
        with _refusing(path):
            packed = zipfile.ZipFile(file)
        file.max_piece_bytes = MAX_MEMBER_BYTES + 1
        yield ArchiveFile(packed, path)


@contextmanager
def _refusing(path: Path, where: str = "") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OperatorError(f"Cannot read {path}: {error.strerror or error}.") from error
    except (*_UNREADABLE, msgspec.DecodeError, zstandard.ZstdError) as error:
        cause = where + str(error).strip('"')
        raise OperatorError(f"{path} is damaged, or is not an archive of spec sheets: {cause}.") from error


class MovedOut(Struct):
    file: str
    entries: int
    file_bytes: int
    returned_bytes: int


class MovedIn(Struct):
    entries: int
    superseded: int  # Entries whose sheets have been deleted, restored or written again since.


def move_archive_out(context: DietContext, path: Path) -> MovedOut:
    """Writes the archive to a file, never over one, and deletes the entries that it has read back."""
    if not os.path.lexists(path):
        _write_file(context, path)
    with open_archive_file(path) as file:
        stored = _matching(context, "stored", file.entries)
        if not stored and context.conn.execute(QUERIES["any_entry"]).rowcount:
            raise UsageError(f"{path} exists and holds another archive; name a new file.")
        _verify(context, file)
    for chunk in chunks(stored):
        commit_batch(context.conn, partial(context.conn.execute, QUERIES["delete"], _arrays(chunk)))
    if context.conn.execute(QUERIES["any_entry"]).rowcount:
        context.notify(f"Entries that are newer than {path} stay in the database.")
    returned = space.return_space(context, ARCHIVE)
    return MovedOut(str(path), len(stored), path.stat().st_size, returned.returned_bytes)


def move_archive_in(context: DietContext, path: Path) -> MovedIn:
    """Loads the archive from a file, which it checks whole first and leaves in place."""
    with open_archive_file(path) as file:
        _verify(context, file)
        wanted = _matching(context, "wanted", file.entries)
        if not wanted:
            raise OperatorError(f"No slim sheet in this database came from {path}; nothing was changed.")
        space.require_room(context, path.stat().st_size, "the archive")
        for dictionary in file.dictionaries.values():
            add_dictionary(context.conn, "archive", dictionary.content, sampled_rows=0)
        for chunk in _with_progress(context, wanted):
            commit_batch(
                context.conn, partial(_put, context, {listed: file.verified(listed) for listed in chunk})
            )
        return MovedIn(len(wanted), len(file.entries) - len(wanted))


def drop_archive(context: DietContext) -> int:
    """Empties the archive, and returns the bytes that this freed."""
    before = space.table_bytes(context.conn, ARCHIVE)
    space.run_locked(
        context, ARCHIVE, SQL("TRUNCATE configuration_archive"), context.settings.diet_lock_seconds
    )
    return before - space.table_bytes(context.conn, ARCHIVE)


def _put(context: DietContext, entries: dict[ManifestEntry, ArchiveEntry]) -> None:
    for listed in _matching(context, "lock_wanted", list(entries)):
        put_entry(context.conn, listed.key, entries[listed])


def _write_file(context: DietContext, path: Path) -> None:
    if not (needed_bytes := space.live_bytes(context.conn, ARCHIVE)):
        raise OperatorError("The database holds no archive to move out.")
    draft = path.with_name(f"{path.name}.partial")
    try:
        require_free_space(path.parent, "the archive needs", needed_bytes + 4 * MB)
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT, 0o666), "wb") as output:
            # A second move would write a file without the entries that the first has deleted meanwhile.
            if not try_lock(output.fileno()):
                raise OperatorError(f"Another move is writing {path}; wait for it.")
            try:
                if not os.path.lexists(path):
                    output.truncate()
                    _write_zip(context, output)
                    output.flush()
                    os.fsync(output.fileno())
                if os.path.lexists(path):
                    raise OperatorError(f"{path} has appeared meanwhile; run the command again.")
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)
        with opened_folder(path.parent) as descriptor:
            os.fsync(descriptor)
    except OSError as error:
        raise OperatorError(f"Cannot write {path}: {error.strerror}. The database is unchanged.") from error


def _write_zip(context: DietContext, output: BinaryIO) -> None:
    listed: list[ManifestEntry] = []
    with zipfile.ZipFile(output, "w") as packed:

        def add(row_ids: Sequence[int]) -> None:
            for row in fetch_rows(context.conn, QUERIES["read"], [list(row_ids)], binary=True):
                listed.append(ManifestEntry(row.config_car_id, row.source, row.digest, row.dictionary))
                packed.writestr(listed[-1].member, row.texts_zstd)

        for _ in context.batches(QUERIES["next_ids"], {}, lambda ids: None, add):
            pass
        for name in sorted({each.dictionary for each in listed if each.dictionary}):
            content = load_dictionary(context.conn, bytes.fromhex(name)).content
            packed.writestr(_dictionary_member(name), content)
        packed.writestr(MANIFEST, msgspec.json.encode(ArchiveManifest("tazzz spec sheet archive 1", listed)))


def _verify(context: DietContext, file: ArchiveFile) -> None:
    for chunk in _with_progress(context, file.entries):
        for listed in chunk:
            file.verified(listed)


def _with_progress(context: DietContext, entries: Sequence[ManifestEntry]) -> Iterator[list[ManifestEntry]]:
    done = 0
    for chunk in chunks(entries):
        yield chunk
        context.runner.on_progress(Progress(done := done + len(chunk)))


def _matching(context: DietContext, query: str, entries: Sequence[ManifestEntry]) -> list[ManifestEntry]:
    return [entries[number - 1] for number in fetch_values(context.conn, QUERIES[query], _arrays(entries))]


def _arrays(entries: Sequence[ManifestEntry]) -> dict[str, list[object]]:
    return key_arrays(each.key for each in entries) | {"digests": [each.digest for each in entries]}
