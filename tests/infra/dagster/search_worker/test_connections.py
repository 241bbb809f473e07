from concurrent.futures import ThreadPoolExecutor, wait

from infra.dagster.search_worker import connections
from infra.dagster.search_worker.connections import PageSlot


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
