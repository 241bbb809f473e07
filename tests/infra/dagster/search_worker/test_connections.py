import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack

import pytest

from infra.dagster.search_worker import connections
from infra.dagster.search_worker.connections import FileSlot, PageSlot

# A run whose threads ask for one slot each, the next whenever the test sends a line.
RUN = """
import sys, time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from infra.dagster.search_worker.connections import FileSlot

def use(path):
    with FileSlot(Path(path), 1):
        pass

with ThreadPoolExecutor(2) as threads:
    uses = []
    for path in sys.argv[1:]:
        input()
        uses.append(threads.submit(use, path))
        time.sleep(0.5)
        print(flush=True)
for each in uses:
    each.result()
"""


@pytest.mark.slow
def test_two_runs_may_each_head_one_queue_and_wait_in_the_other(tmp_path):
    paths = [tmp_path / "storage.slots", tmp_path / "saving.slots"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with ExitStack() as stack:
        runs = [
            stack.enter_context(subprocess.Popen([sys.executable, "-c", RUN, *order], **pipes))
            for order in (paths, paths[::-1])
        ]
        with FileSlot(paths[0], 1), FileSlot(paths[1], 1):
            for run in runs * 2:
                run.stdin.write(b"\n")
                run.stdout.readline()
        assert [run.wait(30) for run in runs] == [0, 0]


def test_a_page_waits_while_another_run_starts_but_not_for_ever(tmp_path, monkeypatch):
    monkeypatch.setattr(connections, "MAX_YIELD_SECONDS", 60)
    paging, starting = PageSlot(tmp_path / "page.slots", 1), PageSlot(tmp_path / "page.slots", 1)
    paging.end_start()
    with ThreadPoolExecutor(1) as thread:
        taken = thread.submit(paging.take)
        is_waiting = wait([taken], 0.3).not_done
        starting.end_start()
        taken.result(30)
    assert is_waiting
    paging.release()

    monkeypatch.setattr(connections, "MAX_YIELD_SECONDS", 0.1)
    frozen = PageSlot(tmp_path / "page.slots", 1)
    with paging:
        frozen.end_start()
