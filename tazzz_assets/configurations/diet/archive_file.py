"""The archive as a file: a zip of the stored frames, their dictionaries and a manifest."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Literal
from uuid import UUID

import msgspec
import zstandard
from msgspec import Meta, Struct

from resources.compression import DamagedFrame, Dictionary
from resources.errors import OperatorError
from tazzz_assets.configurations.storage.archive import Entry
from tazzz_assets.configurations.storage.forms import SheetKey, Source

MANIFEST = "manifest.json"
MAX_DIRECTORY_BYTES = 24 * 2**20  # 200,000 sheets.
MAX_MEMBER_BYTES = 32 * 2**20
MAX_DICTIONARIES_BYTES = 64 * 2**20
MAX_SHEET_BYTES = 128 * 2**20  # Unpacked.
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError, OverflowError)


class Listed(Struct, array_like=True, frozen=True):
    config_car_id: Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
    source: Source
    digest: UUID
    dictionary: Annotated[str, Meta(pattern="^[0-9a-f]{64}$")] | None

    @property
    def key(self) -> SheetKey:
        return SheetKey(self.config_car_id, self.source)

    @property
    def member(self) -> str:
        return f"{self.source}/{self.config_car_id}/{self.digest.hex}.zst"


class Manifest(Struct):
    format: Literal["tazzz spec sheet archive 1"]
    entries: list[Listed]


def dictionary_member(digest_hex: str) -> str:
    return f"dictionaries/{digest_hex}"


class ArchiveFile:
    def __init__(self, packed: zipfile.ZipFile, path: Path) -> None:
        self._zip, self._path = packed, path
        with _refusing(path):
            self.entries = msgspec.json.decode(self._read(MANIFEST), type=Manifest).entries
            names = {listed.dictionary for listed in self.entries if listed.dictionary}
            if (
                sum(packed.getinfo(dictionary_member(name)).file_size for name in names)
                > MAX_DICTIONARIES_BYTES
            ):
                raise DamagedFrame(f"its dictionaries are over {MAX_DICTIONARIES_BYTES // 2**20} MB")
            self.dictionaries = {name: Dictionary(self._read(dictionary_member(name))) for name in names}
            if any(sha256(each.content).hexdigest() != name for name, each in self.dictionaries.items()):
                raise DamagedFrame("a dictionary does not match its hash")

    def verified(self, listed: Listed) -> Entry:
        """The entry, once it has been unpacked and found to match its hash."""
        name = listed.dictionary
        with _refusing(self._path, f"sheet {listed.config_car_id} ({listed.source}): "):
            entry = Entry(listed.digest, bytes.fromhex(name) if name else None, self._read(listed.member))
            if zstandard.frame_content_size(entry.texts_zstd) > MAX_SHEET_BYTES:
                raise DamagedFrame(f"it unpacks to over {MAX_SHEET_BYTES // 2**20} MB")
            entry.open(self.dictionaries[name] if name else Dictionary())
        return entry

    def _read(self, member: str) -> bytes:
        info = self._zip.getinfo(member)
        if info.file_size > MAX_MEMBER_BYTES:
            raise DamagedFrame(f"{member} is over {MAX_MEMBER_BYTES // 2**20} MB")
        # A header may understate the size, and `zipfile` can bound only what Deflate unpacks to.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise DamagedFrame(f"{member} is compressed with another method than Deflate")
        with self._zip.open(info) as stream:
            return stream.read(info.file_size + 1)


class _BoundedFile(io.FileIO):
    """`zipfile` reads the directory in one piece, and makes ten times its size in objects."""

    max_piece_bytes = MAX_DIRECTORY_BYTES

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > self.max_piece_bytes:
            raise DamagedFrame(f"its directory is over {self.max_piece_bytes // 2**20} MB")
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
