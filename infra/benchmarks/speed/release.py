"""The last release as a baseline: its own code, on the same database with its own indexes added."""

import io
import re
import shutil
import subprocess
import tarfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from psycopg.sql import SQL, Identifier

from infra.benchmarks.speed.site import Server, Site
from resources.db.queries import load_queries

QUERIES = load_queries(__file__)
COMMIT = "2fff607"
CHECKOUT = Path(__file__).parents[3]
SCHEMA = Path("infra/schema.sql")
_PREFIX = "released_"
_INDEX = re.compile(r"^CREATE (?:INDEX \w+ ON|STATISTICS .* FROM) public\.parsed_cars\b.*;$", re.MULTILINE)
_NAME = re.compile(r"^(CREATE \w+ (?:public\.)?)")
# Its index of words calls this.
_FUNCTION = re.compile(r"^CREATE FUNCTION public\.tagged_words_v1\(.*?;$", re.MULTILINE | re.DOTALL)


def release_archive() -> bytes | None:
    """Returns the release's files as a tar, or None outside a git checkout that has its commit."""
    if not shutil.which("git"):
        return None
    command = ["git", "-C", str(CHECKOUT), "archive", COMMIT]
    return subprocess.run(command, capture_output=True, check=False).stdout or None


@contextmanager
def serving_release(site: Site, archive: bytes) -> Iterator[Server]:
    folder = site.scratch.folder / "release"
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(folder, filter="data")
    _drop_indexes(site)  # A killed run may have left them.
    try:
        _add_indexes(site, (folder / SCHEMA).read_text(encoding="utf-8"))
        # It does not know `off`, and fetches nothing without an address.
        with site.serving(settings={"PYTHONPATH": str(folder), "TAZZZ_RATES_URL": ""}) as server:
            yield server
    finally:
        _drop_indexes(site)
        shutil.rmtree(folder)


def _add_indexes(site: Site, schema: str) -> None:
    def execute(statement: str) -> None:
        with site.connect() as conn:
            conn.execute(statement)

    present = _INDEX.findall((CHECKOUT / SCHEMA).read_text(encoding="utf-8"))
    lacking = [_NAME.sub(rf"\1{_PREFIX}", each) for each in _INDEX.findall(schema) if each not in present]
    execute(_FUNCTION.findall(schema)[0])
    with ThreadPoolExecutor(site.workload.workers) as threads:
        list(threads.map(execute, lacking))
    site.vacuum("parsed_cars")


def _drop_indexes(site: Site) -> None:
    with site.connect() as conn:
        for kind, name in conn.execute(QUERIES["added"], {"prefix": _PREFIX}).fetchall():
            conn.execute(SQL("DROP {} {}").format(SQL(kind), Identifier(name)))
        conn.execute("DROP FUNCTION IF EXISTS tagged_words_v1")
