"""`tazzz serve`."""

from infra.cli.common import JsonFlag, Switch, print_result
from resources.settings import load_settings


def serve(name: str, /, *, check: Switch = False, json: JsonFlag = False) -> int:
    """Run one of the processes of `up` alone, in front, for Docker or systemd to look after.

    Parameters
    ----------
    name
        api, monitor, code, search, ui, ui-read-only, daemon, or celery for a Celery worker.
    check
        Start nothing, and exit with 0 if that process is healthy.
    """
    from infra.alone.choice import choose_program
    from infra.alone.health import find_fault

    settings = load_settings()
    program = choose_program(settings, name)
    if not check:
        from infra.alone.starting import become

        become(settings, program, lambda: print_result({"name": name, "home": str(settings.home)}, json=json))
    fault = find_fault(settings, program)
    print_result({"name": name, "is_healthy": fault is None, "fault": fault}, json=json)
    return 1 if fault else 0
