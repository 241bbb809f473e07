"""How soon a new home serves its first card, and how fast files become cards."""

import time

from infra.benchmarks.scratch import Scratch, wait_until
from infra.benchmarks.workload import Figures, Workload


def first_card(scratch: Scratch, workload: Workload) -> Figures:
    """From `tazzz up PATH` on an empty home, so creating the database counts."""
    files = workload.listing_files(scratch.folder)
    with scratch.running("infra", "up", files):
        to_card = wait_until(lambda: (scratch.get("/cars?limit=1") or {}).get("items"), "the first card")
        to_ready = to_card + wait_until(lambda: scratch.get("/ready"), "/ready", timeout_seconds=3600)
    return {"first_card_seconds": round(to_card, 1), "ready_seconds": round(to_ready, 1)}


def import_rate(scratch: Scratch, workload: Workload) -> Figures:
    """The whole command, with translation and cards: into an empty database, then the same files again."""
    files = workload.listing_files(scratch.folder)
    scratch.command("db", "migrate")
    started = time.monotonic()
    report = scratch.command("import", files)
    seconds = time.monotonic() - started
    scratch.command("import", files)
    again_seconds = time.monotonic() - started - seconds
    return {
        "records": report["records"],
        "cars": report["created"],
        "seconds": round(seconds, 1),
        "cars_per_second": round(report["created"] / seconds),
        "again_seconds": round(again_seconds, 1),
    }
