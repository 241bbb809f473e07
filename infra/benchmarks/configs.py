"""The spec-sheet diet: sizes, memory and time, on series that its dictionaries have not seen."""

import http.client
import random
import time
from contextlib import closing
from typing import Any

from infra.benchmarks.configs_rows import RowMaker
from infra.benchmarks.configs_series import generate_series, read_series
from infra.benchmarks.memory import timed_command
from infra.benchmarks.scratch import Scratch, wait_until
from infra.benchmarks.workload import SEED, SHEET_ROWS, Figures, Workload, percentile
from resources.compression import Dictionary
from resources.db.connections import Connection, connect
from resources.errors import OperatorError
from tazzz_assets.configurations.diet import lz4, training
from tazzz_assets.configurations.storage.forms import COLUMNS
from tazzz_assets.configurations.storage.rows import read_row

MB = 10**6
REQUIRED_MB, LIVE_GOAL_MB, WITH_ARCHIVE_GOAL_MB, MEMORY_GOAL_MB, SHEET_GOAL_MS = 900, 100, 900, 500, 5.0
SAMPLE_ROWS, SERVED_ROWS, WARM_UP_ROWS = 100, 500, 100
PLAIN_ZSTD_LEVEL = 9
MEMORY_POLL_SECONDS = 0.05


def sheet_diet(scratch: Scratch, workload: Workload) -> Figures:
    series, rows = read_series(workload.sheets) if workload.sheets else generate_series(), workload.sheet_rows
    measured, trained = series[::3], [each for number, each in enumerate(series) if number % 3]
    scratch.command("db", "migrate")
    with connect(scratch.database.url) as conn:
        # The first diet trains the dictionaries. Its rows then go, and the second finds no need to train.
        load_text_rows(conn, RowMaker(trained), training.MAX_ROWS)
        training_mb = _run_diet(scratch)[1]
        conn.execute("TRUNCATE car_configurations, configuration_sizes CASCADE")
        load_text_rows(conn, maker := RowMaker(measured), rows)
        alternatives = _alternatives(conn, rows)
        car_ids = random.Random(SEED).sample(range(1, rows + 1), min(rows, SERVED_ROWS))
        replies_before, timings_before = _serve(scratch, car_ids)
        started = time.monotonic()
        diet, diet_mb = _run_diet(scratch)
        seconds = time.monotonic() - started
        lost = _count_lost(conn, maker)
    if diet["trained_dictionaries"] or diet["slimmed"] != rows:
        raise OperatorError(f"The benchmark's diet trained again, or left rows alone: {diet['faults'][:1]}")
    replies, timings = _serve(scratch, car_ids)
    report = scratch.command("configs", "report")
    live_mb, with_archive_mb = (
        report["total_bytes"] / MB,
        (report["total_bytes"] + report["archive_bytes"]) / MB,
    )
    return {
        "sheets": "the given files" if workload.sheets else "generated; real ones compress differently",
        "rows": rows,
        "trained_series": len(trained),
        "measured_series": len(measured),
        "measured_trims": maker.trims,
        "text_mb": round(diet["read_text_bytes"] / MB, 1),
        "before_mb": round(report["before_bytes"] / MB, 1),
        **alternatives,
        "live_mb": round(live_mb, 1),
        "dictionaries_mb": round(report["dictionary_bytes"] / MB, 1),
        "with_archive_mb": round(with_archive_mb, 1),
        "diet_seconds": round(seconds, 1),
        "lock_seconds": diet["lock_seconds"],
        "diet_memory_mb": (memory_mb := max(training_mb, diet_mb)),
        "old_form_sheet_p95_ms": percentile(timings_before, 0.95),
        "sheet_p50_ms": percentile(timings, 0.5),
        "sheet_p95_ms": percentile(timings, 0.95),
        "wrong_replies": sum(old != new for old, new in zip(replies_before, replies, strict=True)),
        "lost_changes": lost,
        "is_full_size": rows >= SHEET_ROWS,
        "meets_target": live_mb <= REQUIRED_MB,
        "meets_goals": live_mb <= LIVE_GOAL_MB
        and with_archive_mb <= WITH_ARCHIVE_GOAL_MB
        and memory_mb <= MEMORY_GOAL_MB
        and percentile(timings, 0.95) <= SHEET_GOAL_MS,
    }


def load_text_rows(conn: Connection, maker: RowMaker, rows: int) -> None:
    statement = f"COPY car_configurations (config_car_id, {', '.join(COLUMNS)}) FROM STDIN (FORMAT binary)"
    with conn.cursor().copy(statement) as copy:
        copy.set_types(["int8", *["bytea"] * len(COLUMNS)])  # In binary form, text is its UTF-8 bytes.
        for config_car_id in range(1, rows + 1):
            copy.write_row([config_car_id, *maker.texts(config_car_id)])
    conn.execute("ANALYZE car_configurations")


def _alternatives(conn: Connection, rows: int) -> Figures:
    """The values alone, without pages and indexes, scaled up from a sample."""
    row_ids = training.sample_ids(conn, SAMPLE_ROWS)
    methods: list[lz4.Method] = ["pglz", "lz4"] if lz4.has_lz4(conn) else ["pglz"]
    sizes: dict[str, int] = {method: lz4.copied_bytes(conn, row_ids, method) for method in methods}
    texts = (
        text for row_id in row_ids if (row := read_row(conn, row_id)) for text in filter(None, row.texts)
    )
    plain = Dictionary()
    sizes["plain_zstd"] = sum(len(plain.compress(text, PLAIN_ZSTD_LEVEL)) for text in texts)
    return {"sampled_rows": len(row_ids)} | {
        f"{name}_mb": round(size / len(row_ids) * rows / MB, 1) for name, size in sizes.items()
    }


def _run_diet(scratch: Scratch) -> tuple[dict[str, Any], int]:
    """The command's result, and the most memory that its process was seen to hold."""
    run = timed_command(scratch, "configs", "diet", "--yes", poll_seconds=MEMORY_POLL_SECONDS)
    return run.document, run.peak_mb


def _count_lost(conn: Connection, maker: RowMaker) -> int:
    sample = filter(None, (read_row(conn, row_id) for row_id in training.sample_ids(conn, SAMPLE_ROWS)))
    return sum(list(row.with_originals(conn).texts) != maker.texts(row.key.config_car_id) for row in sample)


def _serve(scratch: Scratch, car_ids: list[int]) -> tuple[list[bytes], list[float]]:
    """A fresh API, which is asked for each sheet once. The first replies warm it up and are not timed."""
    replies, timings_ms = [], []
    with scratch.running("infra.processes.serve_api"), closing(scratch.connect()) as client:
        wait_until(lambda: scratch.get("/ready"), "the API")
        for config_car_id in car_ids:
            started = time.perf_counter()
            client.request("GET", f"/configurations/{config_car_id}")
            reply = client.getresponse()
            replies.append(reply.read())
            timings_ms.append((time.perf_counter() - started) * 1000)
            if reply.status != http.client.OK:
                raise OperatorError(f"Sheet {config_car_id} answered {reply.status} in the benchmark.")
    return replies, timings_ms[min(WARM_UP_ROWS, len(car_ids) // 2) :]
