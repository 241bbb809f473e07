"""The shipped files as one value, so that a later release can tell what it translates differently."""

from functools import cache
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import msgspec

from resources.compression import compress, decompress
from tazzz_assets.enrichment.glossary.catalogue import Catalogue, shipped_catalogue
from tazzz_assets.enrichment.glossary.tsv import BadGlossary
from tazzz_assets.enrichment.glossary.vocabulary import Glossary, read_terms


class Release(NamedTuple):
    digest: str
    files_zstd: bytes


def pack_release(folder: Path) -> Release:
    paths = sorted(folder.glob("*/*.tsv"))
    files = {path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8") for path in paths}
    packed = msgspec.json.encode(files)
    return Release(sha256(packed).hexdigest(), compress(packed))


@cache
def shipped_release() -> Release:
    return pack_release(Path(__file__).parent)


def unpack_release(files_zstd: bytes) -> Glossary:
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for name, text in msgspec.json.decode(decompress(files_zstd), type=dict[str, str]).items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
        try:
            return Glossary(Catalogue(folder / "names"), read_terms(folder / "terms"))
        except BadGlossary:  # Another release's format: every term then counts as changed.
            return Glossary(shipped_catalogue())
