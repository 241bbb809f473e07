"""The public names that lead to a project, from labels, a few variables, and nginx, Traefik and Caddy."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from infra.host.docker import Container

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


class Site(NamedTuple):
    names: list[str]
    file: Path
    text: str  # Says where requests go. Never shown: it may hold a secret.


def container_names(container: Container) -> Iterator[tuple[str, str]]:
    """Each name, with where it was found."""
    for label, value in container.labels.items():
        if label.startswith("traefik.") and label.endswith(".rule"):
            yield from ((name, "Traefik label") for name in _traefik_names(value))
        elif re.fullmatch(r"caddy(_\d+)?", label):
            yield from ((name, "Caddy label") for name in _domains(value))
    for variable, value in container.environment.items():
        if _NAMES_HOSTS.search(variable) and not _SECRET.search(variable) and "@" not in value:
            yield from ((name, variable) for name in _domains(value))


def find_sites(places: Iterable[Path]) -> Iterator[Site]:
    for file in sorted({file.resolve() for place in places for file in _config_files(place)}):
        try:
            is_small = file.is_file() and file.stat().st_size <= MAX_CONFIG_BYTES
            text = re.sub(r"(?m)(^|\s)#.*", "", file.read_text("utf-8-sig", "replace")) if is_small else ""
        except OSError:
            continue
        if file.name.startswith("Caddyfile") or file.suffix == ".caddy":
            blocks = [(_domains(block.strip().partition("\n")[0]), block) for block in _caddy_blocks(text)]
        elif file.suffix in (
            ".yml",
            ".yaml",
            ".toml",
        ):  # A compose file's labels are read from its containers.
            blocks = [] if "compose" in file.name else [(_traefik_names(text), text)]
        else:
            blocks = list(_nginx_servers(text))
        yield from (Site(names, file, block) for names, block in blocks if names)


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
    """A site starts at the margin; a file with one site may have no braces."""
    return re.split(r"(?m)^(?=[^\s}].*\{[ \t]*$)", text)


def _traefik_names(text: str) -> list[str]:
    return _domains(" ".join(" ".join(found) for found in _TRAEFIK_RULE.findall(text)))


def _domains(text: str) -> list[str]:
    """Of a URL, only its host."""
    names = []
    for word in re.split(r"""[\s,;`"'\[\]]+""", text):
        try:
            name = (urlsplit(word if "//" in word else f"//{word}").hostname or "").strip(".")
        except ValueError:
            continue
        if _DOMAIN.fullmatch(name):
            names.append(name)
    return names
