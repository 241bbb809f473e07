"""`host inventory` and `host evict`."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from infra.cli.common import JsonFlag, YesFlag, confirm, print_json, print_line, progress_line
from infra.host.neighbour import checklist as checklists
from infra.host.neighbour import evicting, restoring
from infra.host.neighbour.inventory import read_host, take_inventory
from infra.host.neighbour.manifest import Manifest, left_to_do, one_at_a_time, read_manifest
from infra.host.neighbour.planning import plan_eviction
from infra.host.neighbour.trees import show_size
from resources.errors import OperatorError, UsageError
from resources.files.home import private_folder, write_private
from resources.settings import load_settings

Root = Annotated[Path, Parameter(help="Where the host's etc/ and var/ are, for cron and the proxies.")]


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
    text = checklists.render(taken)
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
    settings, marks = load_settings(), checklists.read_marks(checklist)
    with progress_line() as show:
        host = read_host(settings, root)
        manifest = evicting.earlier_attempt(host, folder, marks, name)
        manifest = manifest or plan_eviction(host, marks, name, with_images=with_images, show=show)
    evicting.check_target(manifest, folder, settings.min_free_disk_mb)
    steps = [
        f"Take {manifest.project.name} down ({len(manifest.container_ids)} containers); its volumes stay."
    ]
    steps += [
        f"Archive {part.title} ({show_size(part.size_bytes)}) to {folder / part.file}"
        for part in manifest.parts
    ]
    _agree(steps + [f"Leave behind: {each}" for each in manifest.left_behind], yes=yes)
    with one_at_a_time(private_folder(folder)), progress_line() as show:
        evicting.evict(host, manifest, folder, show)
    to_do = [
        f"Copy {folder}, which holds the project's secrets, to the new host.",
        "There: tazzz host evict --restore FOLDER",
        *left_to_do(manifest),
        f"The way back, here: tazzz host evict --undo {folder}",
    ]
    outcome = f"{manifest.project.name} is down and archived. Its data is still on this host."
    return {"project": manifest.project.name, "outcome": outcome, "archives": manifest.parts, "to_do": to_do}


def _restore(folder: Path, *, yes: bool) -> dict[str, Any]:
    settings, manifest = load_settings(), read_manifest(folder)
    with one_at_a_time(folder):
        with progress_line() as show:
            restoring.verify(manifest, folder, show)
        journal = restoring.Journal(settings.home, manifest)
        parts = restoring.parts_to_restore(manifest, journal)
        _agree(
            [
                *(f"Restore {part.title} ({show_size(part.size_bytes)})" for part in parts),
                _starting(manifest),
            ],
            yes=yes,
        )
        with progress_line() as show:
            restoring.restore(manifest, parts, folder, journal, settings.min_free_disk_mb, show)
    return _start(manifest, left_to_do(manifest))


def _undo(folder: Path, *, yes: bool) -> dict[str, Any]:
    manifest = read_manifest(folder)
    restoring.require_sources(manifest)
    _agree([_starting(manifest), "What was written on the other host since is not brought back."], yes=yes)
    to_do = [f"DNS: if {name} was changed, point it back at this host." for name in manifest.host_names]
    return _start(manifest, ["Stop the project on the other host, if it runs there.", *to_do])


def _starting(manifest: Manifest) -> str:
    return (
        f"Start {manifest.project.name}: {', '.join(manifest.running_services) or 'no service was running'}."
    )


def _start(manifest: Manifest, to_do: list[str]) -> dict[str, Any]:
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


def _agree(steps: list[str], *, yes: bool) -> None:
    for line in ("The plan:", *(f"  {step}" for step in steps)):
        print_line(line, is_aside=True)
    confirm("Go ahead?", yes=yes)
