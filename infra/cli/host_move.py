"""`tazzz host move`."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import msgspec
from cyclopts import Parameter, validators

from infra.cli.common import JsonFlag, Switch, YesFlag, confirm, print_line, print_result, progress_line
from infra.host.move import rehearsal, steps
from infra.host.move.compose import ComposeSite
from infra.host.move.embedded import EmbeddedSite
from infra.host.move.journal import open_move
from infra.host.move.plan import Plan, has_arrived, make_plan
from infra.host.move.rsync import find_rsync
from infra.host.move.site import Site
from resources.errors import OperatorError, UsageError
from resources.settings import load_settings


def move(
    target: Path,
    *,
    dump_to: Path | None = None,
    rehearse: Switch = False,
    compose: str | None = None,
    application: Path | None = None,
    allow_same_device: Switch = False,
    max_write_stop_seconds: Annotated[int, Parameter(validator=validators.Number(gte=1))] = 900,
    yes: YesFlag = False,
    json: JsonFlag = False,
) -> None:
    """Move the home, or a compose project, to another disk while it runs. The old files are kept.

    Parameters
    ----------
    target
        An empty folder on the new disk.
    dump_to
        A folder on a third device, for a dump taken before anything stops.
    rehearse
        Only copy and predict the write stop. Nothing stops, and the real move reuses the copy.
    compose
        The name of a compose project, whose volumes and application folder move in place of the home.
    application
        That folder, if it is more than the project's working directory.
    allow_same_device
        Let the dump go to the source's or the target's device.
    max_write_stop_seconds
        Stop nothing if the rehearsal predicts more.
    """
    if application and not compose:
        raise UsageError("--application goes with --compose.")
    if not (rehearse or dump_to):
        raise UsageError("Pass --dump-to with a folder on a third device, or --rehearse.")
    settings, target = load_settings(), target.resolve()
    site: Site = ComposeSite(compose, application) if compose else EmbeddedSite(settings)
    with _plain_failures():
        if open_move(site.root):
            confirm(
                "A move is unfinished. Return to the old disk, unless the new one has taken writes?", yes=yes
            )
            print_line(steps.settle_open_move(site, rehearsal.PATIENCE_SECONDS) or "", is_aside=True)
            site = ComposeSite(compose, application) if compose else site
        if has_arrived(site, target):
            print_line(f"{site.root} is on {target} already.", is_aside=True)
            print_result({"is_moved": True}, json=json)
            return
        dump_folder = dump_to.resolve() if dump_to and not rehearse else None
        plan = make_plan(
            site,
            target,
            dump_folder,
            rsync=find_rsync(settings.conda_channel),
            allow_same_device=allow_same_device,
            spare_mb=settings.min_free_disk_mb,
        )
        for line in plan.lines:
            print_line(line, is_aside=True)
        confirm("Go ahead?", yes=yes)
        result = _carry_out(site, plan, max_write_stop_seconds)
    print_result(result, json=json)
    for old_files in result.get("old_files", ()):
        print_line(f"The old files are in {old_files}; delete them when you are sure.", is_aside=True)


def _carry_out(site: Site, plan: Plan, max_write_stop_seconds: int) -> dict[str, Any]:
    with rehearsal.prepared_copier(plan) as copier, progress_line() as show:
        rehearsed = rehearsal.rehearse(site, copier, show)
        result = {"is_moved": plan.dump_folder is not None, **msgspec.structs.asdict(rehearsed)}
        if plan.dump_folder is None:
            return result
        if rehearsed.predicted_write_stop_seconds > max_write_stop_seconds:
            raise OperatorError(
                f"Writes would stop for about {rehearsed.predicted_write_stop_seconds:,.0f} s, so nothing "
                "was stopped; move at a quieter hour, or raise --max-write-stop-seconds."
            )
        return result | msgspec.structs.asdict(steps.move(site, copier, plan.dump_folder, show))


@contextmanager
def _plain_failures() -> Iterator[None]:
    """A closed terminal or a `kill` then returns to the old disk, as Ctrl-C does."""
    numbers = [each for each in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(each) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    except OSError as error:
        raise OperatorError(f"Cannot use {error.filename or 'a disk'}: {error.strerror}.") from error
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
