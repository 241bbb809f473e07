"""The search worker as a real process, with real Dagster runs on Postgres. The tests share one."""

import fcntl
import json
import os
import signal
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager
from itertools import product

import dagster as dg
import psutil
import pytest

from infra.benchmarks.memory import pss_mb
from infra.dagster.instance import LOCATION_NAME, dagster_environment
from infra.database import prepare_database
from infra.processes.connection_budget import SAVING_SLOTS, search_connections
from resources.db.connections import connect
from resources.embedded.server import EmbeddedPostgres
from resources.settings import Settings
from resources.system import is_alive
from sensors.runs import fail_dead_runs
from tazzz_assets.search.sessions.store import cancel_session
from tazzz_assets.search.work.paging import PREVIEW_CARS
from tests.fixtures.cars import value
from tests.fixtures.processes import eventually
from tests.fixtures.search_work import Searches
from tests.fixtures.standins import enable_standins, running_standins, standins  # noqa: F401

pytestmark = pytest.mark.slow
Status = dg.DagsterRunStatus
CARS = 22  # Two of Che168's pages.
CONNECTIONS = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'worker'"
# A run that had to load the code would take three times as much.
MAX_FIRST_CARD_CPU_SECONDS = 1
# The rest of the product and Postgres take the other gigabyte of the three.
MAX_WORKER_MEMORY_MB = 2048


class Worker(Searches):
    def __init__(self, home):
        self.home, self.database = home, EmbeddedPostgres(home)
        self.database.start()
        settings = Settings(
            _env_file=None,
            home=home,
            search_stored_results=0,
            platform_access=[{"platform": "avito", "dispatch_mode": "legacy"}],
        )
        super().__init__(connect(prepare_database(settings)), settings)
        self.environment = {"TAZZZ_HOME": str(home), "TAZZZ_DATABASE_URL": self.database.url}
        self.process = None

    def start(self):
        own = {"PGAPPNAME": "worker", "TAZZZ_DETAIL_WORKERS": "1", "TAZZZ_MIN_AVAILABLE_MEMORY_MB": "0"}
        with (self.home / "worker.log").open("w") as log:
            self.process = psutil.Popen(
                [sys.executable, "-P", "-m", "infra.dagster.search_worker"],
                env={**os.environ, **self.environment, **own},
                cwd=self.home,
                stdout=log,
                stderr=subprocess.STDOUT,
            )
        eventually(lambda: self.process.poll() is not None or self.detail_workers())
        assert self.process.poll() is None, (self.home / "worker.log").read_text()

    def detail_workers(self):
        lines = (self.home / "worker.log").read_text().splitlines()
        return [json.loads(line)["pid"] for line in lines if "detail_worker_started" in line]

    def runs(self):
        """The fork server's children, but for the detail workers."""
        forks = set(self.process.children(recursive=True)) - set(self.process.children())
        return [each for each in forks if each.pid not in self.detail_workers()]

    def run_of(self, session_id, instance, *statuses):
        def probe():
            row = self.conn.execute(
                "SELECT run_id FROM search_runs WHERE session_id = %s", [session_id]
            ).fetchone()
            run = row and instance.get_run_by_id(row[0])
            return run if run and run.status in statuses else None

        return eventually(probe)


@pytest.fixture(scope="module")
def shared_worker(tmp_path_factory):
    worker = Worker(tmp_path_factory.mktemp("worker"))
    try:
        worker.start()
        yield worker
    finally:
        worker.process.terminate()
        status = worker.process.wait()
        worker.conn.close()
        worker.database.stop()
    assert status == 0


@pytest.fixture
def worker(shared_worker, standins):  # noqa: F811
    eventually(lambda: not shared_worker.runs())
    shared_worker.conn.execute("DELETE FROM parsed_cars")
    enable_standins(shared_worker.conn, shared_worker.settings, standins, "che168", "avito")
    shared_worker.standins = standins
    standins.stock("che168", count=CARS, seed=1)
    standins.stock("avito", count=4, seed=1)
    return shared_worker


@pytest.fixture
def instance(worker, monkeypatch):
    for name, text in (worker.environment | dagster_environment(worker.home, worker.database.url)).items():
        monkeypatch.setenv(name, text)
    with dg.DagsterInstance.get() as instance:
        yield instance


@contextmanager
def suspended(*processes):
    for process in processes:
        process.suspend()
    try:
        yield
    finally:
        for process in processes:
            process.resume()


def in_mid_search(worker, instance, platform="che168"):
    """Some details are saved, and the requests for the rest hang."""
    worker.standins.behave(platform, fault="hang", fault_on="detail", fault_after=2)
    session_id = worker.open(platform)
    eventually(lambda: worker.results(session_id) and worker.standins.traffic(platform).in_flight)
    return session_id, worker.run_of(session_id, instance, Status.STARTED)


def assert_whole(worker, session_id, platform="che168"):
    assert worker.ended(session_id).status == "done"
    advert_ids = worker.standins.advert_ids(platform)
    assert [source_id for _, source_id in worker.results(session_id)] == advert_ids
    assert Counter(Counter(worker.cards(session_id)).values()) == {1: 2 * len(advert_ids)}
    assert value(worker.conn, "SELECT count(*) FROM parsed_cars") == len(advert_ids)


def test_a_search_is_a_run_with_an_op_for_each_platform_in_either_mode(worker, instance):
    session_id = worker.open("che168", "avito", year_min=1990)
    run = worker.run_of(session_id, instance, Status.SUCCESS, Status.FAILURE)
    assert (run.status, len(worker.results(session_id))) == (Status.SUCCESS, CARS + 4)
    assert run.run_config["ops"]["await_admission"]["config"] == {
        "platform": ["che168", "avito"],
        "year_min": 1990,
    }
    assert run.tags_for_storage()[".dagster/repository"] == "__repository__@tazzz"
    assert {each.step_key for each in instance.get_run_step_stats(run.run_id)} == {
        "await_admission",
        "search_platform[che168]",
        "search_platform[avito]",
        "fetch_details_in_slot[legacy]",
    }
    saved = instance.all_logs(run.run_id, dg.DagsterEventType.ASSET_MATERIALIZATION)
    assert {
        each.step_key: each.asset_materialization.metadata["created"].value
        for each in saved
        if each.asset_materialization.asset_key.path[-1] == "parsed_cars"
    } == {"search_platform[che168]": CARS, "search_platform[avito]": 4}


def test_a_run_pages_and_saves_with_no_other_process_and_leaves_the_details_to_the_pool(worker, instance):
    worker.standins.behave("che168", fault="hang", fault_on="search")
    session_id = worker.open("che168")
    eventually(lambda: worker.standins.traffic("che168").in_flight)
    with suspended(worker.process, psutil.Process(worker.detail_workers()[-1])):
        worker.standins.behave("che168")
        eventually(lambda: len(worker.results(session_id, "basic")) == CARS)
        assert value(worker.conn, "SELECT count(*) FROM search_detail_tasks") == CARS
        assert worker.standins.requests("che168", "detail") == []
    assert_whole(worker, session_id)
    assert value(worker.conn, "SELECT to_regclass('search_page_tasks')") is None


def test_a_run_starts_warm(worker):
    """CPU time stands for the wait, which depends on the machine's load. `tazzz bench search` has that."""
    worker.standins.behave("che168", fault="hang", fault_on="detail")
    session_id = worker.open("che168", max_results=1)
    eventually(lambda: worker.results(session_id, "basic"))
    (run,) = worker.runs()
    seconds = sum(run.cpu_times()[:2])
    worker.standins.behave("che168")
    assert seconds < MAX_FIRST_CARD_CPU_SECONDS


def test_the_first_cards_do_not_wait_for_whole_pages(worker):
    with (worker.home / "dagster" / "page.slots").open("ab") as slots:
        fcntl.lockf(slots, fcntl.LOCK_EX)
        session_ids = [worker.open("che168") for _ in range(SAVING_SLOTS + 1)]
        eventually(lambda: all(len(worker.results(each)) == PREVIEW_CARS for each in session_ids))
    for session_id in session_ids:
        assert_whole(worker, session_id)


@pytest.mark.parametrize("count", [12, 50])
def test_a_burst_never_queues_and_loses_nothing_within_its_connections_and_memory(worker, count):
    worker.standins.behave("che168", fault="hang", fault_on="detail")
    connections = []

    def have_all(stage):
        connections.append(value(worker.conn, CONNECTIONS))
        found = "SELECT count(*) FROM search_results WHERE stage = %s AND session_id >= %s"
        return value(worker.conn, found, stage, session_ids[0]) == count * CARS

    session_ids = [worker.open("che168") for _ in range(count)]
    eventually(lambda: have_all("basic"), 170)  # None has ended yet, so none has waited for another.
    assert len(worker.runs()) == count
    memory_mb = pss_mb([worker.process, *worker.process.children(recursive=True)])
    worker.standins.behave("che168")
    eventually(lambda: have_all("full") and not worker.runs(), 170)
    for session_id in session_ids:
        assert_whole(worker, session_id)
    # A backend that is ending is still listed for a moment.
    assert max(connections) <= 2 * search_connections(Settings(_env_file=None, detail_workers=1))
    assert memory_mb <= MAX_WORKER_MEMORY_MB


def test_waiting_runs_hold_no_connection_stay_alive_and_leave_the_queue_its_places(worker, instance):
    worker.standins.behave("che168", fault="hang", fault_on="search")
    session_ids = [worker.open("che168", max_results=1) for _ in range(6)]
    runs = [worker.run_of(each, instance, Status.STARTED) for each in session_ids]
    eventually(lambda: worker.standins.traffic("che168").in_flight == 6)
    eventually(lambda: value(worker.conn, CONNECTIONS) <= 4, 30)
    assert search_connections(Settings(_env_file=None, detail_workers=1)) == 8

    worker.conn.execute("UPDATE work_leases SET expires_at = now() + interval '9 s' WHERE expires_at > now()")
    renewed = "SELECT count(*) FROM work_leases WHERE expires_at > now() + interval '9 s'"
    eventually(lambda: value(worker.conn, renewed) == 6, 30)
    assert fail_dead_runs(instance, worker.conn) == []

    # Dagster's queue counts the runs that have a limit's tag, and has no limit on all runs.
    limits = instance.get_concurrency_config().run_queue_config
    assert limits.max_concurrent_runs == -1
    for limit, run in product(limits.tag_concurrency_limits, runs):
        assert limit["key"] not in run.tags or limit.get("value") == LOCATION_NAME != run.tags[limit["key"]]

    worker.standins.behave("che168")
    assert [worker.run_of(each, instance, Status.SUCCESS).run_id for each in session_ids] == [
        run.run_id for run in runs
    ]


@pytest.mark.parametrize(("platform", "by"), [("che168", "ui"), ("che168", "api"), ("avito", "ui")])
def test_cancelling_ends_the_search_its_requests_and_its_run(worker, instance, platform, by):
    session_id, run = in_mid_search(worker, instance, platform)
    if by == "ui":
        assert instance.run_coordinator.cancel_run(run.run_id)
    else:
        with worker.conn.transaction():
            cancel_session(worker.conn, session_id)
    assert worker.read(session_id).status == "cancelled"
    eventually(lambda: not worker.standins.traffic(platform).in_flight, 10)
    assert worker.run_of(session_id, instance, Status.CANCELED).run_id == run.run_id


def test_terminating_a_search_as_it_ends_leaves_its_success(worker, instance, monkeypatch):
    session_id, run = in_mid_search(worker, instance)
    worker.standins.behave("che168")
    worker.run_of(session_id, instance, Status.SUCCESS)
    with monkeypatch.context() as patch:  # The operator's request read the run just before its end.
        patch.setattr(dg.DagsterInstance, "get_run_by_id", lambda *_: run)
        assert instance.run_coordinator.cancel_run(run.run_id)
    assert (instance.get_run_by_id(run.run_id).status, worker.read(session_id).status) == (
        Status.SUCCESS,
        "done",
    )


def test_a_search_that_ends_before_its_run_has_started_gets_none(worker, instance):
    with (worker.home / "dagster" / "storage.slots").open("ab") as slots:
        fcntl.lockf(slots, fcntl.LOCK_EX)
        session_id = worker.open("che168")
        eventually(worker.runs)
        with worker.conn.transaction():
            cancel_session(worker.conn, session_id)
    eventually(lambda: not worker.runs())
    assert instance.get_runs(dg.RunsFilter(tags={"tazzz/search": str(session_id)})) == []
    assert worker.standins.requests("che168") == []


def test_a_killed_runs_search_goes_on_from_its_last_saved_page(worker, instance):
    worker.standins.behave("che168", fault="hang", fault_on="search", fault_after=1)
    session_id = worker.open("che168")
    eventually(lambda: len(worker.standins.requests("che168", "search")) == 2)
    (victim,) = worker.runs()
    victim.send_signal(signal.SIGKILL)
    eventually(lambda: not is_alive(victim))
    worker.standins.behave("che168")
    assert_whole(worker, session_id)
    first, *others = (each.target for each in worker.standins.requests("che168", "search"))
    assert (len(others), len(set(others)), first in others) == (2, 1, False)
    worker.run_of(session_id, instance, Status.SUCCESS)
    runs = instance.get_runs(dg.RunsFilter(tags={"tazzz/search": str(session_id)}))
    assert [each.status for each in runs] == [Status.SUCCESS, Status.FAILURE]


def test_killing_the_fork_server_loses_nothing(worker, instance):
    session_id, _ = in_mid_search(worker, instance)
    (orphan,) = worker.runs()
    orphan.parent().kill()
    eventually(lambda: not is_alive(orphan))
    worker.standins.behave("che168")
    assert_whole(worker, session_id)


def test_killing_a_detail_worker_loses_and_doubles_nothing(worker, instance):
    session_id, _ = in_mid_search(worker, instance)
    victim = psutil.Process(worker.detail_workers()[-1])
    victim.kill()
    victim.wait()
    # In place of waiting for its leases to lapse.
    worker.conn.execute("UPDATE search_detail_tasks SET due_at = now() WHERE state = 'processing'")
    worker.standins.behave("che168")
    assert_whole(worker, session_id)


@pytest.mark.parametrize("platform", ["che168", "avito"])
def test_killing_its_run_gives_the_search_another(worker, instance, platform):
    session_id, run = in_mid_search(worker, instance, platform)
    (victim,) = worker.runs()
    victim.kill()
    eventually(lambda: instance.get_run_by_id(run.run_id).status is Status.FAILURE)
    worker.standins.behave(platform)
    assert_whole(worker, session_id, platform)
    assert worker.run_of(session_id, instance, Status.SUCCESS).run_id != run.run_id


def test_killing_the_worker_ends_its_children_and_the_next_one_finishes_the_search(worker, instance):
    session_id, run = in_mid_search(worker, instance)
    children = worker.process.children(recursive=True)
    worker.process.kill()
    worker.process.wait()
    eventually(lambda: not any(map(is_alive, children)))
    worker.conn.execute("UPDATE work_leases SET expires_at = now()")  # In place of waiting.
    worker.start()
    eventually(lambda: instance.get_run_by_id(run.run_id).status is Status.FAILURE)
    worker.standins.behave("che168")
    assert_whole(worker, session_id)


def test_a_search_outlives_a_restart_of_postgres(worker, instance):
    session_id, _ = in_mid_search(worker, instance)
    worker.conn.close()
    worker.database.stop()
    worker.standins.behave("che168")  # The answers come while there is nowhere to save them.
    eventually(lambda: not worker.standins.traffic("che168").in_flight)
    worker.database.start()
    worker.conn = connect(worker.database.url)
    assert_whole(worker, session_id)
    assert worker.run_of(worker.open("che168", max_results=1), instance, Status.SUCCESS)
