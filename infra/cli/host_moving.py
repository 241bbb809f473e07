"""`tazzz host move`, `inventory` and `evict`, which move this system or a neighbour."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

import msgspec
from cyclopts import Parameter

from infra.cli.common import (
    JsonFlag,
    Switch,
    YesFlag,
    between,
    confirm,
    print_aside,
    print_json,
    print_line,
    print_result,
    progress_line,
)
from infra.host.files import format_size
from infra.host.move import steps
from infra.host.move.compose import ComposeSystem
from infra.host.move.copying import find_rsync
from infra.host.move.journal import find_unfinished_move
from infra.host.move.planning import MovePlan, has_arrived, make_plan, prepared_copier
from infra.host.move.systems import EmbeddedSystem, MovableSystem
from infra.host.neighbour import evicting, restoring
from infra.host.neighbour.archives import EvictionManifest, eviction_lock, manual_steps, read_manifest
from infra.host.neighbour.checklist import read_marks, render_checklist
from infra.host.neighbour.inventory import read_host, take_inventory
from resources.errors import OperatorError, UsageError
from resources.files.home import private_folder, write_private
from resources.settings import load_settings

Root = Annotated[Path, Parameter(help="Where the host's etc/ and var/ are, for cron and the proxies.")]


def move(
    target: Path,
    *,
    dump_to: Path | None = None,
    rehearse: Switch = False,
    compose: str | None = None,
    application: Path | None = None,
    allow_same_device: Switch = False,
    max_write_stop_seconds: Annotated[int, between(1)] = 900,
    yes: YesFlag = False,
    json: JsonFlag = False,
) -> None:
    """Move the home, or a compose project, to another disk while it runs. The old files are kept.

    Args:
        target: An empty folder on the new disk.
        dump_to: A folder on a third device, for a dump taken before anything stops.
        rehearse: Only copy and predict the write stop. Nothing stops, and the real move reuses the copy.
        compose: The name of a compose project, whose volumes and application folder move, not the home.
        application: That folder, if it is more than the project's working directory.
        allow_same_device: Let the dump go to the source's or the target's device.
        max_write_stop_seconds: Stop nothing if the rehearsal predicts more.
    """
    if application and not compose:
        raise UsageError("--application goes with --compose.")
    if not (rehearse or dump_to):
        raise UsageError("Pass --dump-to with a folder on a third device, or --rehearse.")
    settings, target = load_settings(), target.resolve()
    system: MovableSystem = ComposeSystem(compose, application) if compose else EmbeddedSystem(settings)
    with _interruptible():
        if find_unfinished_move(system.root):
            confirm(
                "A move is unfinished. Return to the old disk, unless the new one has taken writes?", yes=yes
            )
            print_aside(steps.recover_unfinished_move(system) or "")
            system = ComposeSystem(compose, application) if compose else system
        if has_arrived(system, target):
            print_aside(f"{system.root} is on {target} already.")
            print_result({"is_moved": True}, json=json)
            return
        dump_folder = dump_to.resolve() if dump_to and not rehearse else None
        plan = make_plan(
            system,
            target,
            dump_folder,
            rsync=find_rsync(settings.conda_channel),
            allow_same_device=allow_same_device,
            reserve_mb=settings.min_free_disk_mb,
        )
        for line in plan.lines:
            print_aside(line)
        confirm("Go ahead?", yes=yes)
        result = _rehearse_and_move(system, plan, max_write_stop_seconds)
    print_result(result, json=json)
    for old_files in result.get("old_files", ()):
        print_aside(f"The old files are in {old_files}; delete them when you are sure.")


def _rehearse_and_move(system: MovableSystem, plan: MovePlan, max_write_stop_seconds: int) -> dict[str, Any]:
    with prepared_copier(plan) as copier, progress_line() as show:
        rehearsed = steps.rehearse(system, copier, show)
        result = {"is_moved": plan.dump_folder is not None, **msgspec.structs.asdict(rehearsed)}
        if plan.dump_folder is None:
            return result
        if rehearsed.predicted_write_stop_seconds > max_write_stop_seconds:
            raise OperatorError(
                f"Writes would stop for about {rehearsed.predicted_write_stop_seconds:,.0f} s, so nothing "
                "was stopped; move at a quieter hour, or raise --max-write-stop-seconds."
            )
        return result | msgspec.structs.asdict(steps.move(system, copier, plan.dump_folder, show))


@contextmanager
def _interruptible() -> Iterator[None]:
    """Makes a closed terminal or a `kill` act as Ctrl-C does, and turns an OSError into one sentence."""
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


def inventory(*, out: Path | None = None, root: Root = Path("/"), json: JsonFlag = False) -> None:
    """List what runs on this server, and write it as a checklist for the owner to confirm.

    Args:
        out: A new file for the checklist. By default one under inventories/ in the home.
    """
    settings = load_settings()
    if out and (out.exists() or not out.parent.is_dir()):
        raise UsageError(f"--out needs a new file in a folder that exists, which {out} is not.")
    with progress_line() as show:
        taken = take_inventory(read_host(settings, root), show)
    out = out or private_folder(settings.home / "inventories") / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.md"
    text = render_checklist(taken)
    try:
        write_private(out, text)
    except OSError as error:
        raise OperatorError(f"Cannot write {out}: {error.strerror}.") from None
    if json:
        print_json({"checklist": out, "tenants": taken.tenants, "warnings": taken.warnings})
    else:
        print(f"{text}\nSaved to {out}")


def evict(
    checklist: Path | None = None,
    *,
    to: Path | None = None,
    project: str | None = None,
    images: bool = True,
    restore: Path | None = None,
    undo: Path | None = None,
    root: Root = Path("/"),
    yes: YesFlag = False,
    json: JsonFlag = False,
) -> int:
    """Take another compose project down and archive it, or restore it on its new host. Deletes no data.

    Args:
        checklist: The confirmed result of `host inventory`.
        to: A new or empty folder for the archives.
        project: Which project, if several are ticked.
        images: Archive its images too, so that the new host runs the same versions.
        restore: On the new host: verify this archive folder, restore it and start the project.
        undo: On the old host: start the project of this archive folder again, from its own data.
    """
    if sum(map(bool, (checklist, restore, undo))) != 1 or bool(checklist) != bool(to):
        raise UsageError("Give CHECKLIST with --to FOLDER, or --restore FOLDER, or --undo FOLDER.")
    try:
        if checklist and to:
            result = _archive(checklist, to.absolute(), project, root, with_images=images, yes=yes)
        elif restore:
            result = _restore(restore.absolute(), yes=yes)
        elif undo:
            result = _undo(undo, yes=yes)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        raise OperatorError(f"{place}{error.strerror}. No data was deleted; this can be run again.") from None
    if json:
        print_json(result)
    else:
        for line in (result["outcome"], *(f"- {each}" for each in result["to_do"])):
            print_line(line)
    return int(bool(result.get("failed_services")))


def _archive(
    checklist: Path, folder: Path, name: str | None, root: Path, *, with_images: bool, yes: bool
) -> dict[str, Any]:
    settings, marks = load_settings(), read_marks(checklist)
    with progress_line() as show:
        host = read_host(settings, root)
        manifest = evicting.find_earlier_attempt(host, folder, marks, name)
        manifest = manifest or evicting.plan_eviction(host, marks, name, with_images=with_images, show=show)
    evicting.require_usable_folder(manifest, folder, settings.min_free_disk_mb)
    lines = [
        f"Take {manifest.project.name} down ({len(manifest.container_ids)} containers); its volumes stay."
    ]
    lines += [
        f"Archive {part.title} ({format_size(part.size_bytes)}) to {folder / part.file}"
        for part in manifest.parts
    ]
    _confirm_plan(lines + [f"Leave behind: {each}" for each in manifest.left_behind], yes=yes)
    with eviction_lock(private_folder(folder)), progress_line() as show:
        evicting.evict(host, manifest, folder, show)
    to_do = [
        f"Copy {folder}, which holds the project's secrets, to the new host.",
        "There: tazzz host evict --restore FOLDER",
        *manual_steps(manifest),
        f"The way back, here: tazzz host evict --undo {folder}",
    ]
    outcome = f"{manifest.project.name} is down and archived. Its data is still on this host."
    return {"project": manifest.project.name, "outcome": outcome, "archives": manifest.parts, "to_do": to_do}


def _restore(folder: Path, *, yes: bool) -> dict[str, Any]:
    settings, manifest = load_settings(), read_manifest(folder)
    with eviction_lock(folder):
        with progress_line() as show:
            restoring.verify(manifest, folder, show)
        journal = restoring.RestoreJournal(settings.home, manifest)
        parts = restoring.parts_to_restore(manifest, journal)
        _confirm_plan(
            [
                *(f"Restore {part.title} ({format_size(part.size_bytes)})" for part in parts),
                _describe_start(manifest),
            ],
            yes=yes,
        )
        with progress_line() as show:
            restoring.restore(manifest, parts, folder, journal, settings.min_free_disk_mb, show)
    return _start(manifest, manual_steps(manifest))


def _undo(folder: Path, *, yes: bool) -> dict[str, Any]:
    manifest = read_manifest(folder)
    restoring.require_sources(manifest)
    _confirm_plan(
        [_describe_start(manifest), "What was written on the other host since is not brought back."], yes=yes
    )
    to_do = [f"DNS: if {name} was changed, point it back at this host." for name in manifest.host_names]
    return _start(manifest, ["Stop the project on the other host, if it runs there.", *to_do])


def _describe_start(manifest: EvictionManifest) -> str:
    return (
        f"Start {manifest.project.name}: {', '.join(manifest.running_services) or 'no service was running'}."
    )


def _start(manifest: EvictionManifest, to_do: list[str]) -> dict[str, Any]:
    with progress_line() as show:
        show(f"Starting {manifest.project.name}")
        containers = restoring.start(manifest)
    well = {each.service for each in containers if each.state == "running" and each.health != "unhealthy"}
    failed = [service for service in manifest.running_services if service not in well]
    if manifest.anonymous_volumes and restoring.override_name(manifest) == restoring.OVERRIDE_FILE:
        to_do.append(
            f"Add --file {restoring.OVERRIDE_FILE} to each `docker compose up`, or name those volumes."
        )
    outcome = (
        f"These services are not running well: {', '.join(failed)}."
        if failed
        else f"{manifest.project.name} is up."
    )
    return {"project": manifest.project.name, "outcome": outcome, "failed_services": failed, "to_do": to_do}


def _confirm_plan(lines: list[str], *, yes: bool) -> None:
    for line in ("The plan:", *(f"  {line}" for line in lines)):
        print_aside(line)
    confirm("Go ahead?", yes=yes)
