"""`tazzz login`, and the lines about signing in that `up` and `serve` show."""

import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

from infra.cli.common import JsonFlag, print_json
from infra.processes.supervisor import programs
from resources.errors import UsageError
from resources.logins import Login, operator_login, read_only_login
from resources.settings import Settings, load_settings


class Page(NamedTuple):
    program: str
    title: str
    key: str  # In `sign_in_urls`.
    url: str
    sign_in_url: str
    login: Login


def login(*, json: JsonFlag = False) -> None:
    """Show the links that sign a browser in to Dagster and the operator's pages."""
    settings = load_settings()
    if json:
        print_json(sign_in_document(settings))
    elif sys.stdout.isatty():
        print("\n".join(sign_in_lines(guarded_pages(settings), is_terminal=True)))
    else:
        raise UsageError("Passwords are shown only on a terminal or with --json.")


def guarded_pages(settings: Settings) -> list[Page]:
    kinds = {
        programs.API: ("Crawlers", "crawlers", "/crawlers", operator_login),
        programs.UI: ("Dagster", "ui", "", operator_login),
        programs.READ_ONLY_UI: ("Read-only", "read_only_ui", "", read_only_login),
    }
    pages = []
    for name, _, host, port in programs.listeners(settings):
        title, key, path, read_login = kinds[name]
        address, its_login = programs.http_address(host, port), read_login(settings)
        pages.append(Page(name, title, key, address + path, its_login.sign_in_url(address), its_login))
    return pages


def sign_in_lines(pages: Sequence[Page], *, is_terminal: bool) -> list[str]:
    """A link is as good as the password, and what is no terminal may be a log."""
    lines = [f"  {page.title:<9} {page.sign_in_url if is_terminal else page.url}" for page in pages]
    if not is_terminal:
        return [*lines, "  Login     `tazzz login` shows the links that sign in"]
    for each in dict.fromkeys(page.login for page in pages):
        password = _shown_password(each) or "as you set it"
        lines.append(f"  Login     user {each.user}, password {password}")
    return lines


def sign_in_document(settings: Settings) -> dict[str, Any]:
    pages = {page.key: page for page in guarded_pages(settings)}
    read_only = pages.get("read_only_ui")
    return {
        "sign_in_urls": {key: page.sign_in_url for key, page in pages.items()},
        "operator_password": _shown_password(pages["ui"].login),
        "read_only_ui_password": read_only and _shown_password(read_only.login),
    }


def _shown_password(login: Login) -> str | None:
    """One that a person chose may open other things too, so it is not repeated."""
    return login.password if login.is_generated else None
