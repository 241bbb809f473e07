"""Finds the host's cron entries and public names: in labels, variables, and nginx, Traefik and Caddy.

A cron command or a proxy's configuration may hold a password, so only programs and names are ever shown.
"""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from infra.host.docker import Container

# Each place maps to whether its entries name a user before the command.
_CRON_TABLES = {
    "etc/crontab": True,
    "etc/cron.d": True,
    "var/spool/cron/crontabs": False,
    "var/spool/cron": False,
}
_CRON_PERIODS = ("hourly", "daily", "weekly", "monthly")
_CRON_ENTRY = re.compile(r"\s*(@\w+|[\d*]\S*(?:\s+\S+){4})\s+(.*)")
_ASSIGNMENTS = re.compile(r"""(?:\w+=(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s"'\\])*\s+)*""")
MAX_CONFIG_BYTES = 2**20
MAX_CONFIG_DEPTH = 3
_DOMAIN = re.compile(r"(?:\*\.)?(?:[\w-]{1,63}\.)+(?:[^\W\d_]{2,24}|xn--[\w-]+)")
_NAMES_HOSTS = re.compile(
    r"(?:^|_)(?:VIRTUAL_HOST|LETSENCRYPT_HOST|DOMAINS?|DOMAIN_NAME|SERVER_NAME|ALLOWED_HOSTS|HOSTNAME"
    r"|(?:PUBLIC|SITE|APP|BASE|SERVER|FRONTEND|BACKEND|EXTERNAL|REDIRECT)_URL)$"
)
_SECRET = re.compile("SECRET|PASS|TOKEN|KEY|AUTH|HOOK|DSN|PRIVATE")
_TRAEFIK_RULE = re.compile(r"Host(?:SNI)?(?:\(([^)]*)\)|:([^;]*))")
_CONFIG_NAME = re.compile(r"Caddyfile.*|.*\.(?:conf|template|caddy|ya?ml|toml)")


class CronEntry(NamedTuple):
    file: str
    schedule: str
    program: str
    text: str  # This is the whole line or script, and is never shown.


def read_cron(root: Path) -> tuple[list[CronEntry], list[str]]:
    """Returns the entries, and the places that this user may not read."""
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

    for place, names_user in _CRON_TABLES.items():
        for file, text in texts(place):
            for found in filter(None, map(_CRON_ENTRY.fullmatch, text.splitlines())):
                command = found[2].split(None, 1)[-1] if names_user and found[2] else found[2]
                entries.append(CronEntry(str(file), " ".join(found[1].split()), _program(command), found[0]))
    for period in _CRON_PERIODS:
        entries += [
            CronEntry(str(file), f"@{period}", file.name, text) for file, text in texts(f"etc/cron.{period}")
        ]
    return entries, unreadable


def _program(command: str) -> str:
    assignments = _ASSIGNMENTS.match(command)
    program = re.match(r"[\w./~-]+(?=[\s;&|>]|$)", command[assignments.end() if assignments else 0 :])
    return program[0] if program else "a command"


class ProxySite(NamedTuple):
    names: list[str]
    file: Path
    text: str  # This says where requests go, and is never shown.


def container_names(container: Container) -> Iterator[tuple[str, str]]:
    """Yields each public name in the container's labels and variables, with where it was found."""
    for label, value in container.labels.items():
        if label.startswith("traefik.") and label.endswith(".rule"):
            yield from ((name, "Traefik label") for name in _traefik_names(value))
        elif re.fullmatch(r"caddy(_\d+)?", label):
            yield from ((name, "Caddy label") for name in _domains(value))
    for variable, value in container.environment.items():
        if _NAMES_HOSTS.search(variable) and not _SECRET.search(variable) and "@" not in value:
            yield from ((name, variable) for name in _domains(value))


def find_sites(places: Iterable[Path]) -> Iterator[ProxySite]:
    for file in sorted({file.resolve() for place in places for file in _config_files(place)}):
        try:
            is_small = file.is_file() and file.stat().st_size <= MAX_CONFIG_BYTES
            text = re.sub(r"(?m)(^|\s)#.*", "", file.read_text("utf-8-sig", "replace")) if is_small else ""
        except OSError:
            continue
        if file.name.startswith("Caddyfile") or file.suffix == ".caddy":
            blocks = [(_domains(block.strip().partition("\n")[0]), block) for block in _caddy_blocks(text)]
        elif file.suffix in (".yml", ".yaml", ".toml"):
            # A compose file's labels are read from its containers.
            blocks = [] if "compose" in file.name else [(_traefik_names(text), text)]
        else:
            blocks = list(_nginx_servers(text))
        yield from (ProxySite(names, file, block) for names, block in blocks if names)


def _config_files(place: Path) -> Iterator[Path]:
    if os.path.isfile(place) and _CONFIG_NAME.fullmatch(place.name):  # noqa: PTH113 - Path's may raise.
        yield place
    for folder, subfolders, names in os.walk(place):
        is_deep = len(Path(folder).relative_to(place).parts) >= MAX_CONFIG_DEPTH
        skipped = (".git", "node_modules", "sites-available")
        subfolders[:] = [] if is_deep else [name for name in subfolders if name not in skipped]
        is_nginx = Path(folder).name == "sites-enabled"
        yield from (Path(folder, name) for name in names if is_nginx or _CONFIG_NAME.fullmatch(name))


def _nginx_servers(text: str) -> Iterator[tuple[list[str], str]]:
    upstream = re.compile(r"\bupstream\s+([\w.-]+)\s*\{([^}]*)\}")
    upstreams = dict(upstream.findall(text))
    for block in re.split(r"\bserver\s*\{", upstream.sub("", text))[1:]:
        names = _domains(" ".join(re.findall(r"\bserver_name\s+([^;]*);", block)))
        yield names, block + "".join(upstreams.get(name, "") for name in re.findall(r"://([\w.-]+)", block))


def _caddy_blocks(text: str) -> list[str]:
    """Splits a Caddyfile into sites. Each starts at the margin; a file with one may have no braces."""
    return re.split(r"(?m)^(?=[^\s}].*\{[ \t]*$)", text)


def _traefik_names(text: str) -> list[str]:
    return _domains(" ".join(" ".join(found) for found in _TRAEFIK_RULE.findall(text)))


def _domains(text: str) -> list[str]:
    """Returns the domain names in the text, taking only the host from a URL."""
    names = []
    for word in re.split(r"""[\s,;`"'\[\]]+""", text):
        try:
            name = (urlsplit(word if "//" in word else f"//{word}").hostname or "").strip(".")
        except ValueError:
            continue
        if _DOMAIN.fullmatch(name):
            names.append(name)
    return names
