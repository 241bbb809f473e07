"""`tazzz serve`."""

import sys

from infra.cli.common import JsonFlag, Switch, print_result
from resources.settings import Settings, load_settings


def serve(name: str, /, *, check: Switch = False, json: JsonFlag = False) -> int:
    """Run one of the processes of `up` alone, in front, for Docker or systemd to look after.

    Parameters
    ----------
    name
        api, monitor, code, search, ui, ui-read-only, daemon, or celery for a Celery worker.
    check
        Start nothing, and exit with 0 if that process is healthy.
    """
    from infra.processes.alone.choice import choose_program
    from infra.processes.alone.health import find_fault

    settings = load_settings()
    program = choose_program(settings, name)
    if not check:
        from infra.processes.alone.starting import become

        become(settings, program, lambda: _announce(settings, name, program.name, json=json))
    fault = find_fault(settings, program)
    print_result({"name": name, "is_healthy": fault is None, "fault": fault}, json=json)
    return 1 if fault else 0


def _announce(settings: Settings, name: str, program_name: str, *, json: bool) -> None:
    from infra.cli.login import guarded_pages, sign_in_lines
    from infra.processes.supervisor.programs import listeners

    print_result({"name": name, "home": str(settings.home)}, json=json)
    if any(each.name == program_name for each in listeners(settings)):
        pages = [page for page in guarded_pages(settings) if page.program == program_name]
        print("\n".join(sign_in_lines(pages, is_terminal=sys.stderr.isatty())), file=sys.stderr)
