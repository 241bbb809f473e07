import subprocess
from pathlib import Path

import psutil
import pytest

from infra.processes.children import Backoff, Children, Program, end_processes, tagged_processes, tags
from resources.errors import OperatorError
from resources.system import is_alive
from tests.fixtures.processes import eventually

SLEEP = "import time; time.sleep(600)"
LEAVE_A_GRANDCHILD = f"import subprocess; subprocess.Popen(['sleep', '600'], start_new_session=True); {SLEEP}"


def program(name, code, **options):
    return Program(name, ["-c", code], **options)


@pytest.fixture
def supervised(tmp_path, monkeypatch):
    """Returns the children, and a function that polls them until a condition holds."""
    monkeypatch.setattr("infra.processes.children.FIRST_DELAY_SECONDS", 0.01)
    monkeypatch.chdir(tmp_path)
    started = []

    def supervised(*programs):
        children = Children(programs, tmp_path)
        started.append(children)
        return children, lambda condition: eventually(lambda: children.poll({}) or condition())

    yield supervised
    for children in started:
        children.stop()


def test_a_dead_child_is_replaced_and_its_orphans_are_ended(supervised, tmp_path, capsys):
    children, poll_until = supervised(program("worker", LEAVE_A_GRANDCHILD), program("bystander", SLEEP))
    poll_until(lambda: len(tagged_processes(tmp_path)) == 3)
    first, [bystander] = tagged_processes(tmp_path, "worker"), tagged_processes(tmp_path, "bystander")
    next(each for each in first if each.parent() == psutil.Process()).kill()

    poll_until(lambda: len(set(tagged_processes(tmp_path, "worker")) - set(first)) == 2)
    assert not any(map(is_alive, first))
    assert is_alive(bystander)
    assert "worker stopped, killed by signal 9" in capsys.readouterr().err

    last = tagged_processes(tmp_path)
    children.stop()
    eventually(lambda: not any(map(is_alive, last)))


def test_a_background_child_and_its_own_children_run_below_the_others(supervised, tmp_path):
    children, until = supervised(program("front", SLEEP), program("back", LEAVE_A_GRANDCHILD, nice=3))
    until(lambda: children.are_all_ready() and len(tagged_processes(tmp_path, "back")) == 2)
    (front,), back = tagged_processes(tmp_path, "front"), tagged_processes(tmp_path, "back")
    own = psutil.Process().nice()
    assert [each.nice() for each in (front, *back)] == [own, min(own + 3, 19), min(own + 3, 19)]
    (leader,) = [each for each in back if each.parent() == psutil.Process()]
    session = Path(f"/proc/{leader.pid}/autogroup")
    until(lambda: not session.exists() or session.read_text().endswith("nice 3\n"))


def test_a_child_waits_for_the_one_before_it(supervised, tmp_path):
    gate = tmp_path / "gate"
    children, poll_until = supervised(
        program("first", SLEEP, is_serving=gate.exists), program("second", SLEEP, after=["first"])
    )
    poll_until(lambda: tagged_processes(tmp_path, "first"))
    children.poll({})
    assert not children.are_ready("second")
    gate.touch()
    poll_until(lambda: children.are_ready("second"))


def test_a_child_that_never_works_ends_up_with_its_last_log_line(supervised):
    _, poll_until = supervised(program("api", "raise SystemExit('no such table')", is_serving=lambda: False))
    with pytest.raises(OperatorError, match=r"api failed 3 times in a row: .*no such table \(see .*api\.log"):
        poll_until(lambda: False)


def test_a_task_is_repeated_if_killed_but_not_if_it_ends_by_itself(supervised, tmp_path):
    code = (
        "import os; f = open('attempts', 'a'); f.write('x'); f.flush()\n"
        "os.kill(os.getpid(), 9) if f.tell() == 1 else exit(1)"
    )
    children, poll_until = supervised(program("import", code, is_task=True))
    poll_until(lambda: children.are_ready("import"))
    children.stop()
    children.poll({})
    assert children.are_ready("import")
    assert (tmp_path / "attempts").read_text() == "xx"


@pytest.mark.slow
def test_a_process_that_ignores_sigterm_is_killed_and_another_homes_is_spared(tmp_path):
    stubborn, neighbour = (
        subprocess.Popen(
            ["sh", "-c", "trap '' TERM; echo; read never"],
            env=tags(tmp_path / home, "api"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        for home in ("home", "home2")
    )
    with stubborn, neighbour:
        stubborn.stdout.readline()
        assert end_processes(tmp_path / "home", grace_seconds=0.2) == 1
        assert stubborn.wait() == -9
        assert neighbour.poll() is None


def test_a_crash_loop_slows_down_and_a_steady_run_is_forgiven():
    pace = Backoff()
    delays = []
    for now in range(8):
        pace.note_start(now)
        delays.append(pace.note_death(now))
    assert delays == [0.5, 1, 2, 4, 8, 16, 30, 30]
    assert not pace.is_due(36)
    assert pace.is_due(37)
    pace.note_start(37)
    assert pace.note_death(1000) == 0.5


def test_a_child_names_itself_to_postgres(supervised, tmp_path):
    _, poll_until = supervised(program("worker", SLEEP))
    poll_until(lambda: tagged_processes(tmp_path))
    assert tagged_processes(tmp_path)[0].environ()["PGAPPNAME"] == "tazzz-worker"
