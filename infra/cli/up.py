"""`tazzz up`."""

import shlex
import sys
from pathlib import Path

from infra.cli.common import JsonFlag, Switch, print_json
from resources.errors import UsageError
from resources.settings import Settings, load_settings

DEMO_COMMAND = ("generate", "2000", "--seed", "1")


def up(*paths: Path, demo: Switch = False, json: JsonFlag = False) -> None:
    """Start the database, Dagster and the API, and keep them running until Ctrl-C.

    Parameters
    ----------
    paths
        Files or folders of listings to import. Cards are served as they land.
    demo
        Add 2,000 generated cars and stand-ins for the platforms, in a home of its own unless TAZZZ_HOME
        is set.
    """
    from infra.processes.supervisor.loop import supervise

    for path in paths:
        try:
            path.stat()
        except OSError as error:
            raise UsageError(f"Cannot import {path}: {error.strerror}.") from error
    settings = load_settings()
    loads: list[tuple[str, ...]] = []
    if paths:
        loads.append(("import", *(str(path.absolute()) for path in paths)))
    if not demo:
        supervise(settings, loads, lambda: _print_addresses(settings, None, json=json))
        return
    from infra.demo.home import demo_settings, stand_ins

    settings = demo_settings(settings)
    with stand_ins(settings) as (url, extras):
        supervise(
            settings, [*loads, DEMO_COMMAND], lambda: _print_addresses(settings, url, json=json), extras
        )


def _print_addresses(settings: Settings, stand_ins_url: str | None, *, json: bool) -> None:
    from infra.cli.login import guarded_pages, sign_in_document, sign_in_lines
    from infra.processes.supervisor.programs import http_address

    api_url = http_address(settings.api_host, settings.api_port)
    ui_url = http_address(settings.ui_host, settings.ui_port)
    port = settings.read_only_ui_port
    read_only_ui_url = http_address(settings.read_only_ui_host, port) if port else None
    logs = settings.home / "logs"
    output = sys.stderr if json else sys.stdout
    lines = [
        "tazzz is up; Ctrl-C stops it.",
        f"  Cards     {api_url}/cars",
        f"  API docs  {api_url}/schema",
        *sign_in_lines(guarded_pages(settings), is_terminal=output.isatty()),
        *([f"  Stand-ins {stand_ins_url}"] if stand_ins_url else []),
        f"  Logs      {logs}",
    ]
    if stand_ins_url:
        lines.append(
            f"To point other commands at the demo: export TAZZZ_HOME={shlex.quote(str(settings.home))}"
        )
    print("\n".join(lines), file=output)
    if json:
        urls = {"api_url": api_url, "ui_url": ui_url, "read_only_ui_url": read_only_ui_url}
        places = {"stand_ins_url": stand_ins_url, "home": str(settings.home), "logs": str(logs)}
        print_json({**urls, **places, **sign_in_document(settings)})
    sys.stdout.flush()
