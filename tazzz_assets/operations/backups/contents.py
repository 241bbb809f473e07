"""What a dump holds, read before any database is touched."""

import re
from dataclasses import dataclass
from pathlib import Path

from resources.embedded.binaries import find_clients
from resources.errors import OperatorError
from resources.settings import Settings
from tazzz_assets.operations.backups.dumps import Dump, Show, check_checksum, read_whole
from tazzz_assets.operations.backups.home_files import HomeFiles, read_home_files
from tazzz_assets.operations.backups.tools import ToolFailed, Tools

_HEADER_BYTES = 1024
# The header ends in the database's name and the versions of the server and of pg_dump, each after its length.
_SERVER_VERSION = re.compile(rb"\x00[\x01-\xff]\x00\x00\x00(\d\d)(?:\.\d|beta|rc|devel)")
_MIGRATIONS_ENTRY = re.compile(r"^\d+; \d+ \d+ TABLE DATA (.+) tazzz_migrations ", re.MULTILINE)
_MIGRATION_ROW = re.compile(r"^(\d{4}_\w+)\t", re.MULTILINE)


@dataclass(frozen=True)
class Contents:
    dump: Dump
    has_checksum: bool
    major_version: int
    schema: str
    last_migration: str
    entries: list[str]  # The lines of `pg_restore --list`.
    home_files: HomeFiles | None  # None without their archive, as beside an earlier release's dump.


def inspect_dump(path: Path, settings: Settings, migrations: Path, show: Show) -> Contents:
    """Refuses a dump that is damaged, is not tazzz's, or comes from a newer release."""
    show("Checking the dump")
    dump, has_checksum = check_checksum(path)
    with path.open("rb") as file:
        version = _SERVER_VERSION.search(file.read(_HEADER_BYTES))
    if version is None:
        raise OperatorError(f"{path} is damaged or incomplete: its header names no server.")
    tools = Tools(find_clients(int(version[1]), settings.conda_channel, or_newer=True))
    read_whole(tools, path)
    try:
        listing = tools.read(path, "--list")
        rows = tools.read(path, "--data-only", "--table=tazzz_migrations", "--file=-")
    except ToolFailed as error:
        raise OperatorError(f"{path} is damaged or incomplete: {error.cause}.") from error
    schemas, applied = _MIGRATIONS_ENTRY.findall(listing), set(_MIGRATION_ROW.findall(rows))
    if len(schemas) != 1 or not applied or " TABLE " + schemas[0] + " parsed_cars " not in listing:
        raise OperatorError(f"{path} is not a whole dump of one tazzz database.")
    if unknown := applied - {each.stem for each in migrations.glob("*.sql")}:
        raise OperatorError(f"{path} was made by a newer tazzz ({max(unknown)}); upgrade this one.")
    entries, home_files = listing.splitlines(), read_home_files(dump)
    return Contents(dump, has_checksum, int(version[1]), schemas[0], max(applied), entries, home_files)
