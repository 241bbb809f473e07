"""A home's child processes: starting them in order, restarting them, and ending them.

They are found by a tag in their environment. Unlike a list of pids, it passes to grandchildren, survives the
death of their parents and of `up` itself, and never comes to name another program's process.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from resources.errors import OperatorError
from resources.files.home import last_log_lines, open_log

FIRST_DELAY_SECONDS = 0.5
LONGEST_DELAY_SECONDS = 30.0
# A child that ran this long before it died is not in a crash loop, so its backoff starts afresh.
STEADY_SECONDS = 60.0
# A child that has never worked is set up wrongly, and trying for ever would hide that.
FIRST_START_ATTEMPTS = 3
ORPHAN_GRACE_SECONDS = 3.0
HOME_TAG = "TAZZZ_CHILD_OF"
NAME_TAG = "TAZZZ_CHILD_NAME"
GRACE_SECONDS = 10.0
_LOWEST_PRIORITY = 19


@dataclass(frozen=True)
class Program:
    name: str
    python_arguments: Sequence[str]
    # The programs that must be ready before this one starts.
    after: Sequence[str] = ()
    is_serving: Callable[[], bool] = lambda: True
    # A task writes to the terminal, and is ready once it has ended by itself.
    is_task: bool = False
    working_directory: Path | None = None
    inherited_descriptors: Sequence[int] = ()
    # This is added to the niceness of `up`, as by nice(1).
    nice: int = 0

    @property
    def command(self) -> list[str]:
        # -P: a folder named api/ in the working directory must not shadow the product's.
        return [sys.executable, "-P", "-u", *self.python_arguments]


class Backoff:
    """An exponential delay between a death and the next start."""

    def __init__(self) -> None:
        self._started_at = 0.0
        self._due_at = 0.0
        self._delay_seconds = 0.0

    def is_due(self, now: float) -> bool:
        return now >= self._due_at

    def note_start(self, now: float) -> None:
        self._started_at = now

    def note_death(self, now: float) -> float:
        """Returns the seconds until the next start."""
        if now - self._started_at >= STEADY_SECONDS:
            self._delay_seconds = 0
        self._delay_seconds = min(self._delay_seconds * 2 or FIRST_DELAY_SECONDS, LONGEST_DELAY_SECONDS)
        self._due_at = now + self._delay_seconds
        return self._delay_seconds


def print_notice(message: str) -> None:
    # A closed terminal or pipe must not keep `up` from looking after its children.
    with suppress(OSError):
        print(message, file=sys.stderr, flush=True)


def tags(home: Path, name: str) -> dict[str, str]:
    return {HOME_TAG: str(home.resolve()), NAME_TAG: name}


def tagged_processes(home: Path, name: str | None = None, spared: str | None = None) -> list[psutil.Process]:
    """Returns the named child and its descendants, or else all children but the spared one and theirs."""
    home_tag = str(home.resolve())
    found = []
    for pid in set(psutil.pids()) - {os.getpid()}:
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            environment = process.environ()
            # Since the child started, `host move` may have made its home a link.
            is_ours = HOME_TAG in environment and os.path.realpath(environment[HOME_TAG]) == home_tag
            own_name = environment.get(NAME_TAG, "")
            if is_ours and name in (None, own_name) and own_name != spared:
                found.append(process)
    return found


def end_processes(
    home: Path, name: str | None = None, grace_seconds: float = GRACE_SECONDS, spared: str | None = None
) -> int:
    """Sends SIGTERM, then SIGKILL, until no tagged process is left. Returns how many it signalled."""
    kill_at = time.monotonic() + grace_seconds
    signalled: set[psutil.Process] = set()
    # The loop is bounded, because a process that waits for a dead disk outlives SIGKILL.
    while (processes := tagged_processes(home, name, spared)) and time.monotonic() < kill_at + GRACE_SECONDS:
        for process in processes:
            with suppress(psutil.Error):
                if time.monotonic() >= kill_at:
                    process.kill()
                elif process not in signalled:
                    process.terminate()
        signalled.update(processes)
        time.sleep(0.05)
    return len(signalled)


class ChildProcess:
    def __init__(self, program: Program, home: Path) -> None:
        self.program = program
        self.is_ready = False
        self._home = home
        self._log = home / "logs" / f"{program.name}.log"
        self._process: subprocess.Popen[bytes] | None = None
        self._backoff = Backoff()
        self._deaths = 0
        self._has_worked = False
        self._is_session_reniced = False

    def start_if_due(self, environment: Mapping[str, str]) -> None:
        if self._process or self.is_ready or not self._backoff.is_due(time.monotonic()):
            return
        name = self.program.name
        own = {"PGAPPNAME": f"tazzz-{name}", **tags(self._home, name)}
        with nullcontext(sys.__stderr__) if self.program.is_task else open_log(self._log) as output:
            self._process = subprocess.Popen(
                self.program.command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=self.program.working_directory,
                pass_fds=self.program.inherited_descriptors,
                env={**os.environ, **environment, **own},
                # Ctrl-C then reaches `up` alone, which stops the children before the database.
                start_new_session=True,
            )
        self._backoff.note_start(time.monotonic())
        self._is_session_reniced = not self.program.nice
        if self.program.nice:
            _lower_priority(self._process.pid, self.program.nice)

    def check(self) -> None:
        if self._process is None:
            return
        status = self._process.poll()
        if status is None:
            if not self._is_session_reniced:
                self._is_session_reniced = _lower_session_priority(self._process.pid, self.program.nice)
            if not (self.is_ready or self.program.is_task) and self.program.is_serving():
                self.is_ready = self._has_worked = True
            return
        self.reap()
        end_processes(self._home, self.program.name, ORPHAN_GRACE_SECONDS)
        if self.program.is_task and status >= 0:
            self.is_ready = True
            if status:
                print_notice(f"{self.program.name} ended with status {status}; serving what was loaded.")
        else:
            self._note_death(f"killed by signal {-status}" if status < 0 else f"exit status {status}")

    def reap(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
            self._process = None
            self.is_ready = False

    def _note_death(self, how: str) -> None:
        name = self.program.name
        see_log = "" if self.program.is_task else f" (see {self._log})"
        self._deaths += 1
        if not self._has_worked and self._deaths >= FIRST_START_ATTEMPTS:
            last_line = [] if self.program.is_task else last_log_lines(self._log)[-1:]
            cause = ", ".join([how, *last_line]).rstrip(".")
            raise OperatorError(f"{name} failed {self._deaths} times in a row: {cause}{see_log}.")
        delay_seconds = self._backoff.note_death(time.monotonic())
        print_notice(f"{name} stopped, {how}{see_log}; starting it again in {delay_seconds:g} s.")


class Children:
    def __init__(self, programs: Sequence[Program], home: Path) -> None:
        self._home = home
        self._by_name = {program.name: ChildProcess(program, home) for program in programs}

    def poll(self, environment: Mapping[str, str], only: str | None = None) -> None:
        """Notices deaths, and starts each child whose backoff has ended and whose dependencies are ready."""
        for child in [self._by_name[only]] if only else self._by_name.values():
            child.check()
            if self.are_ready(*child.program.after):
                child.start_if_due(environment)

    def are_ready(self, *names: str) -> bool:
        return all(self._by_name[name].is_ready for name in names)

    def are_all_ready(self) -> bool:
        return self.are_ready(*self._by_name)

    def stop(self, spared: str | None = None) -> None:
        """Stops the children until the next `poll`. A task that has finished stays finished."""
        end_processes(self._home, spared=spared)
        for name, child in self._by_name.items():
            if name != spared:
                child.reap()


def _lower_priority(pid: int, steps: int) -> None:
    """Sets a process's priority `steps` below ours. What it starts from now on inherits that."""
    with suppress(OSError):
        os.setpriority(
            os.PRIO_PROCESS, pid, min(os.getpriority(os.PRIO_PROCESS, 0) + steps, _LOWEST_PRIORITY)
        )


def _lower_session_priority(pid: int, steps: int) -> bool:
    """Lowers the priority of a process's session, since Linux may share the cores among sessions first.

    Returns False if it must be tried again: an ordinary user may make one such change in 100 ms.
    """
    try:
        Path(f"/proc/{pid}/autogroup").write_text(str(steps))
    except OSError as error:
        return not isinstance(error, BlockingIOError)
    return True
