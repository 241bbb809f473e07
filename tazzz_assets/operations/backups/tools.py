"""Running `pg_dump` and `pg_restore`."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Self

from psycopg.conninfo import make_conninfo

from resources.db.connections import connection_parameters
from resources.embedded.binaries import find_clients
from resources.embedded.cluster import failure_cause
from resources.errors import OperatorError


class ToolFailed(OperatorError):
    def __init__(self, program: str, cause: str) -> None:
        super().__init__(f"{program} failed: {cause}.")
        self.cause = cause


@dataclass(frozen=True)
class Tools:
    """Dumps pass through standard input and output, so the programs may run in a container."""

    folder: Path = Path()
    launcher: Sequence[str] = ()
    # The arguments that name the database. Its password is in the environment, which others cannot read.
    database: Sequence[str] = ()
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def for_server(cls, url: str, major_version: int, channel: str) -> Self:
        """Of the server's own version: an older pg_dump refuses it, and a newer one's SQL may not load."""
        parameters = connection_parameters(url)
        environment = {"PGPASSWORD": parameters.pop("password")} if "password" in parameters else {}
        if "sslpassword" in parameters:
            raise OperatorError("pg_dump cannot be given sslpassword privately; put it in a service file.")
        database = ("--no-password", f"--dbname={make_conninfo(**parameters)}")
        return cls(find_clients(major_version, channel), database=database, environment=environment)

    def run(
        self,
        program: str,
        *arguments: str,
        stdin: IO[bytes] | None = None,
        stdout: IO[bytes] | None = None,
    ) -> str:
        try:
            reply = subprocess.run(
                [*self.launcher, self.folder / program, *arguments],
                stdin=stdin or subprocess.DEVNULL,
                stdout=stdout or subprocess.PIPE,
                stderr=subprocess.PIPE,
                env={**os.environ, "LC_ALL": "C", "PGAPPNAME": f"tazzz-{program}", **self.environment},
                check=False,
            )
        except OSError as error:
            raise ToolFailed(program, str(error.strerror)) from error
        if reply.returncode != 0:
            said = reply.stderr.decode(errors="replace").splitlines()
            raise ToolFailed(program, failure_cause(said) if said else f"status {reply.returncode}")
        return (reply.stdout or b"").decode(errors="replace")

    def read(self, dump: Path, *arguments: str) -> str:
        with dump.open("rb") as file:
            return self.run("pg_restore", *arguments, stdin=file)
