"""What a move needs of the system that it moves: an embedded home, or a compose project."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from infra.host.move.trees import Tree
from tazzz_assets.operations.backups.backup import LACKING_SECRETS, IncompleteBackup
from tazzz_assets.operations.backups.dumps import Dump, Show
from tazzz_assets.operations.backups.home_files import write_home_archive


class Site(Protocol):
    @property
    def root(self) -> Path:
        """The folder that the journal is found from."""

    @property
    def data_folder(self) -> Path:
        """Postgres's, by a path that follows the switch."""

    def trees(self, target: Path) -> list[Tree]:
        """The root comes first."""

    def notes(self) -> list[str]:
        """What the plan should say besides."""

    def query(self, statement: str) -> str:
        """The first value, as text."""

    def dump(self, path: Path, show: Show) -> Dump: ...

    def running(self) -> list[str]: ...

    def stop_writers(self) -> None: ...

    def stop_database(self) -> None: ...

    def held_down(self) -> AbstractContextManager[None]:
        """Stops the API and the database, and keeps the database from being started."""

    def start_database(self) -> None: ...

    def start_api(self, running: Sequence[str]) -> None:
        """Returns once it serves, if it ran before."""

    def resume(self, running: Sequence[str]) -> None: ...


def keep_home_files(dump: Dump, home: Path, rules_file: Path | None = None) -> None:
    """Writes the secrets and rules beside a move's dump. The photos are on both disks by then."""
    if not write_home_archive(dump, home, rules_file):
        raise IncompleteBackup(
            f"{dump.path} is written, but without {LACKING_SECRETS}, or name another folder in --dump-to. "
            "Nothing was stopped."
        )
