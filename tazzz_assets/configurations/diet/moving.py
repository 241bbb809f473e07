"""Moving the archive out of the database and back, and dropping it."""

import os
import zipfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO

import msgspec
from msgspec import Struct
from psycopg.sql import SQL

from resources.db.batches import Progress, chunks, commit_batch
from resources.db.queries import load_queries
from resources.errors import OperatorError, UsageError
from resources.files.disk import MB, require_free_space
from resources.files.home import opened_folder, try_lock
from tazzz_assets.configurations.diet import archive_file, space
from tazzz_assets.configurations.diet.archive_file import ArchiveFile, Listed, Manifest, open_archive_file
from tazzz_assets.configurations.diet.work import Work
from tazzz_assets.configurations.storage.archive import Entry, put_entry
from tazzz_assets.configurations.storage.dictionaries import add_dictionary, load_dictionary
from tazzz_assets.configurations.storage.reading import key_arrays

QUERIES = load_queries(__file__)
ARCHIVE: space.Table = "configuration_archive"
DROP_WARNING = (
    "Without the archive the original text cannot be restored, and no key can be added to the slim sheets."
)


class MovedOut(Struct):
    file: str
    entries: int
    file_bytes: int
    returned_bytes: int


class MovedIn(Struct):
    entries: int
    superseded: int  # Of sheets that have been deleted, restored or written again since.


def move_archive_out(work: Work, path: Path) -> MovedOut:
    """Deletes from the database only what it has read back from the file, which is never overwritten."""
    if not os.path.lexists(path):
        _write_file(work, path)
    with open_archive_file(path) as file:
        stored = _matching(work, "stored", file.entries)
        if not stored and work.conn.execute(QUERIES["any_entry"]).rowcount:
            raise UsageError(f"{path} exists and holds another archive; name a new file.")
        _verify(work, file)
    for chunk in chunks(stored):
        commit_batch(work.conn, partial(work.conn.execute, QUERIES["delete"], _arrays(chunk)))
    if work.conn.execute(QUERIES["any_entry"]).rowcount:
        work.tell(f"Entries that are newer than {path} stay in the database.")
    returned = space.return_space(work, ARCHIVE)
    return MovedOut(str(path), len(stored), path.stat().st_size, returned.returned_bytes)


def move_archive_in(work: Work, path: Path) -> MovedIn:
    """Checks the whole file before it stores any of it, and leaves the file in place."""
    with open_archive_file(path) as file:
        _verify(work, file)
        wanted = _matching(work, "wanted", file.entries)
        if not wanted:
            raise OperatorError(f"No slim sheet in this database came from {path}; nothing was changed.")
        space.require_room(work, path.stat().st_size, "the archive")
        for dictionary in file.dictionaries.values():
            add_dictionary(work.conn, "archive", dictionary.content, sampled_rows=0)
        for chunk in _with_progress(work, wanted):
            commit_batch(work.conn, partial(_put, work, {listed: file.verified(listed) for listed in chunk}))
        return MovedIn(len(wanted), len(file.entries) - len(wanted))


def drop_archive(work: Work) -> int:
    """Returns the bytes that it freed."""
    before = space.table_bytes(work.conn, ARCHIVE)
    space.run_locked(work, ARCHIVE, SQL("TRUNCATE configuration_archive"), work.settings.diet_lock_seconds)
    return before - space.table_bytes(work.conn, ARCHIVE)


def _put(work: Work, entries: dict[Listed, Entry]) -> None:
    for listed in _matching(work, "lock_wanted", list(entries)):
        put_entry(work.conn, listed.key, entries[listed])


def _write_file(work: Work, path: Path) -> None:
    if not (needed_bytes := space.live_bytes(work.conn, ARCHIVE)):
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
                    _write_zip(work, output)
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


def _write_zip(work: Work, output: BinaryIO) -> None:
    listed: list[Listed] = []
    with zipfile.ZipFile(output, "w") as packed:

        def add(row_ids: Sequence[int]) -> None:
            for *fields, frame in work.conn.execute(QUERIES["read"], [list(row_ids)], binary=True):
                listed.append(Listed(*fields))
                packed.writestr(listed[-1].member, frame)

        for _ in work.batches(QUERIES["next_ids"], {}, lambda ids: None, add):
            pass
        for name in sorted({each.dictionary for each in listed if each.dictionary}):
            content = load_dictionary(work.conn, bytes.fromhex(name)).content
            packed.writestr(archive_file.dictionary_member(name), content)
        packed.writestr(
            archive_file.MANIFEST, msgspec.json.encode(Manifest("tazzz spec sheet archive 1", listed))
        )


def _verify(work: Work, file: ArchiveFile) -> None:
    for chunk in _with_progress(work, file.entries):
        for listed in chunk:
            file.verified(listed)


def _with_progress(work: Work, entries: Sequence[Listed]) -> Iterator[list[Listed]]:
    done = 0
    for chunk in chunks(entries):
        yield chunk
        work.runner.on_progress(Progress(done := done + len(chunk)))


def _matching(work: Work, query: str, entries: Sequence[Listed]) -> list[Listed]:
    return [entries[number - 1] for (number,) in work.conn.execute(QUERIES[query], _arrays(entries))]


def _arrays(entries: Sequence[Listed]) -> dict[str, list[object]]:
    return key_arrays(each.key for each in entries) | {"digests": [each.digest for each in entries]}
