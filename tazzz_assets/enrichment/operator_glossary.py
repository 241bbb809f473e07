"""The glossary in force: the shipped one, with the operator's entries on top."""

from collections.abc import Iterable
from uuid import UUID

from resources.db.connections import Connection
from resources.db.queries import load_queries
from tazzz_assets.enrichment.glossary import Domain, Entry, Glossary, shipped_glossary
from tazzz_assets.enrichment.glossary.releases import shipped_release
from tazzz_assets.enrichment.glossary.vocabulary import term_key

QUERIES = load_queries(__file__)

_latest: dict[UUID, Glossary] = {}


def current_glossary(conn: Connection) -> Glossary:
    """Call it in the transaction that writes the translations, so that a racing import corrects them."""
    version, stamp = claim_version(conn)
    if not version:
        return shipped_glossary()
    glossary = _latest.get(stamp)
    if glossary is None:
        glossary = shipped_glossary().with_entries(read_entries(conn, version))
        _latest.clear()
        _latest[stamp] = glossary
    return glossary


def claim_version(conn: Connection) -> tuple[int, UUID]:
    """The version of the entries and its stamp. Notes that this release's glossary is in use."""
    release = shipped_release()
    ((version, stamp, is_noted),) = conn.execute(QUERIES["read_state"], {"digest": release.digest}).fetchall()
    if not is_noted:
        conn.execute(QUERIES["add_release"], release._asdict())
    return version, stamp


def read_entries(conn: Connection, version: int) -> list[Entry]:
    rows = conn.execute(QUERIES["read_entries"], {"version": version})
    return [Entry(Domain(domain), term, value) for domain, term, value in rows]


def store_entries(conn: Connection, entries: Iterable[Entry]) -> list[Entry]:
    """In the caller's transaction. Returns those that were new or different; of two, the later wins."""
    ((version,),) = conn.execute(QUERIES["lock_version"]).fetchall()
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
