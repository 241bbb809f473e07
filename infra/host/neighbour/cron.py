"""The host's cron entries. A command may hold a password, so only its program is ever shown."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_TABLES = {"etc/cron.d": True, "var/spool/cron/crontabs": False, "var/spool/cron": False}  # Names a user?
_PERIODS = ("hourly", "daily", "weekly", "monthly")
_ENTRY = re.compile(r"\s*(@\w+|[\d*]\S*(?:\s+\S+){4})\s+(.*)")
_ASSIGNMENTS = re.compile(r"""(?:\w+=(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s"'\\])*\s+)*""")


class CronEntry(NamedTuple):
    file: str
    schedule: str
    program: str
    text: str  # The whole line, or the whole script.


def read_cron(root: Path) -> tuple[list[CronEntry], list[str]]:
    """The entries, and the places that this user may not read."""
    entries: list[CronEntry] = []
    unreadable: list[str] = []

    def texts(place: str) -> Iterator[tuple[Path, str]]:
        path = root / place
        try:
            for file in sorted(path.iterdir()) if path.is_dir() else [path]:
                if file.is_file() and not file.name.startswith("."):
                    yield file, file.read_text(errors="replace")
        except OSError:
            unreadable.append(str(path))

    for place, names_user in ({"etc/crontab": True} | _TABLES).items():
        for file, text in texts(place):
            for found in filter(None, map(_ENTRY.fullmatch, text.splitlines())):
                command = found[2].split(None, 1)[-1] if names_user and found[2] else found[2]
                entries.append(CronEntry(str(file), " ".join(found[1].split()), _program(command), found[0]))
    for period in _PERIODS:
        entries += [
            CronEntry(str(file), f"@{period}", file.name, text) for file, text in texts(f"etc/cron.{period}")
        ]
    return entries, unreadable


def _program(command: str) -> str:
    assignments = _ASSIGNMENTS.match(command)
    program = re.match(r"[\w./~-]+(?=[\s;&|>]|$)", command[assignments.end() if assignments else 0 :])
    return program[0] if program else "a command"
