"""The glossary in the database: the operator's entries, and the shipped releases that cars were saved with.

The glossary in force is the shipped one with the operator's entries on top. A release is the shipped files as
one value, kept so that a later one can tell what it translates differently.
"""

from collections.abc import Iterable
from functools import cache
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from uuid import UUID

import msgspec

from resources.compression import compress, decompress
from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_value, load_queries
from tazzz_assets.enrichment.glossary.vocabulary import (
    BadGlossary,
    Domain,
    Glossary,
    GlossaryEntry,
    read_rows,
    read_terms,
    shipped_glossary,
    term_key,
)
from tazzz_assets.vehicles.store import extended_table, read_files
from tazzz_assets.vehicles.table import (
    BadVehicleTable,
    VehicleFile,
    VehicleTable,
    shipped_files,
    shipped_table,
)

QUERIES = load_queries(__file__)

_latest: dict[UUID, Glossary] = {}


class GlossaryRelease(NamedTuple):
    digest: str
    files_zstd: bytes


def pack_release(folder: Path, vehicle_files: Iterable[VehicleFile]) -> GlossaryRelease:
    """Packs the TSV files one level below `folder`, and the vehicles. The digest covers names and texts."""
    paths = sorted(folder.glob("*/*.tsv"))
    files = {path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8") for path in paths}
    packed = msgspec.json.encode(files | {f"vehicles/{name}": text for name, text in vehicle_files})
    return GlossaryRelease(sha256(packed).hexdigest(), compress(packed))


@cache
def shipped_release() -> GlossaryRelease:
    return pack_release(Path(__file__).parent, shipped_files())


def unpack_release(files_zstd: bytes) -> Glossary:
    files = msgspec.json.decode(decompress(files_zstd), type=dict[str, str])
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for name, text in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
        try:
            vehicles = [VehicleFile(*each) for each in files.items() if each[0].startswith("vehicles/")]
            table = VehicleTable(vehicles or [_names_as_vehicles(folder / "names")])
            return Glossary(table, read_terms(folder / "terms"))
        except (BadGlossary, BadVehicleTable):  # Another release's format: every term then counts as changed.
            return Glossary(shipped_table())


def _names_as_vehicles(folder: Path) -> VehicleFile:
    """Returns the makes and models of a release that had no table of vehicles, as a file of that table.

    Without them every name would count as changed, and one that an operator typed would be replaced.
    """
    lines = [
        f"make {name} | group={group} | {spellings}"
        for path in folder.glob("makes.tsv")
        for _, (name, spellings, group) in read_rows(path, required=1, optional=2)
    ]
    for path in sorted(folder.glob("models.*.tsv")):
        for _, (make, name, body, spellings) in read_rows(path, required=2, optional=2):
            lines += f"make {make}", f"model {name} | {body} | {spellings}"
    return VehicleFile("names", "\n".join(lines))


def current_glossary(conn: Connection) -> Glossary:
    """Returns the glossary in force.

    Call it in the transaction that writes the translations, so that a racing import corrects them.
    """
    return glossary_at(conn, *claim_version(conn))


def glossary_at(conn: Connection, version: int, stamp: UUID) -> Glossary:
    """Returns the shipped glossary with the imports of a version, and caches it by that version's stamp."""
    if not version:
        return shipped_glossary()
    glossary = _latest.get(stamp)
    if glossary is None:
        glossary = with_imports(conn, shipped_glossary(), version)
        _latest.clear()
        _latest[stamp] = glossary
    return glossary


def cached_glossary(stamp: UUID) -> Glossary | None:
    return _latest.get(stamp)


def with_imports(conn: Connection, release: Glossary, version: int) -> Glossary:
    """Returns a release's glossary with the operator's entries and vehicles, as of a version."""
    catalogue = extended_table(release.catalogue, read_files(conn, version))
    return release.with_catalogue(catalogue).with_entries(read_entries(conn, version))


def claim_version(conn: Connection) -> tuple[int, UUID]:
    """Returns the entries' version and stamp, and records that this release's glossary is in use."""
    release = shipped_release()
    (state,) = fetch_rows(conn, QUERIES["read_state"], {"digest": release.digest})
    if not state.is_recorded:
        conn.execute(QUERIES["add_release"], release._asdict())
    return state.version, state.stamp


def read_entries(conn: Connection, version: int) -> list[GlossaryEntry]:
    rows = fetch_rows(conn, QUERIES["read_entries"], {"version": version})
    return [GlossaryEntry(Domain(row.domain), row.term, row.value) for row in rows]


def store_entries(conn: Connection, entries: Iterable[GlossaryEntry]) -> list[GlossaryEntry]:
    """Stores entries, and returns those that were new or different. Of two for a term, the later wins."""
    version = fetch_value(conn, QUERIES["lock_version"])
    stored = {(each.domain, term_key(each.term)): each.value for each in read_entries(conn, version)}
    given = {(each.domain, term_key(each.term)): each for each in entries}
    changed = [each for key, each in given.items() if stored.get(key) != each.value]
    if changed:
        parameters = {
            "domains": [each.domain.value for each in changed],
            "terms": [each.term for each in changed],
            "values": [each.value for each in changed],
        }
        conn.execute(QUERIES["add_entries"], parameters)
    return changed
