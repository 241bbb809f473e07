"""Running Postgres's programs, which refuse to run as root."""

import os
import pwd
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Self

from resources.errors import OperatorError

UNPRIVILEGED_USERS = ("postgres", "nobody")


@dataclass(frozen=True)
class ServerAccount:
    """The current user, or for root an unprivileged one."""

    uid: int | None = None
    gid: int | None = None

    @classmethod
    def for_data(cls, data: Path) -> Self:
        if os.geteuid() != 0:
            return cls()
        if data.exists() and (owner := data.stat()).st_uid != 0:
            return cls(owner.st_uid, owner.st_gid)
        for name in UNPRIVILEGED_USERS:
            try:
                user = pwd.getpwnam(name)
            except KeyError:
                continue
            return cls(user.pw_uid, user.pw_gid)
        raise OperatorError('Postgres cannot run as root: add a user named "postgres" to this machine.')

    def take_over(self, folder: Path) -> None:
        """Also mends a home that root has copied or unpacked."""
        folder.chmod(0o700)
        if self.uid is None or self.gid is None or folder.stat().st_uid == self.uid:
            return
        for path in (*folder.rglob("*"), folder):
            os.chown(path, self.uid, self.gid, follow_symlinks=False)

    def run(
        self,
        command: Sequence[str | Path],
        *,
        data: tuple[Path, int] | None = None,
        stdin: bytes = b"",
        log: BinaryIO | None = None,
    ) -> subprocess.CompletedProcess[bytes]:
        """`data` is the data folder and an open descriptor of it, which the program inherits."""
        # The caller's PGPORT, PGOPTIONS or locale must not reach the server.
        environment = {"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"}
        if data:
            path, descriptor = data
            # The account may be unable to walk down to the folder (/root is 0700); a descriptor skips that.
            environment["PGDATA"] = str(path) if self.uid is None else f"/proc/self/fd/{descriptor}"
        return subprocess.run(
            command,
            input=stdin,
            stdout=log or subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=environment,
            cwd="/",
            pass_fds=[data[1]] if data else [],
            user=self.uid,
            group=self.gid,
            extra_groups=None if self.uid is None else [],
            check=False,
        )
