"""Child processes: started in order, started again when they die."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from infra.processes.supervisor.backoff import Backoff
from infra.processes.supervisor.console import say
from infra.processes.supervisor.priority import lower_priority, lower_session_priority
from infra.processes.supervisor.processes import end_processes, marks
from resources.errors import OperatorError
from resources.files.home import last_log_lines, open_log

# A child that has never worked is set up wrongly, and trying for ever would hide that.
FIRST_START_ATTEMPTS = 3
ORPHAN_GRACE_SECONDS = 3.0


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
    # How far below `up` it runs, as for nice(1).
    nice: int = 0


class Child:
    def __init__(self, program: Program, home: Path) -> None:
        self.program = program
        self.is_ready = False
        self._home = home
        self._log = home / "logs" / f"{program.name}.log"
        self._process: subprocess.Popen[bytes] | None = None
        self._backoff = Backoff()
        self._deaths = 0
        self._has_worked = False
        self._has_priority = False

    def start_if_due(self, environment: Mapping[str, str]) -> None:
        if self._process or self.is_ready or not self._backoff.is_due(time.monotonic()):
            return
        name = self.program.name
        own = {"PGAPPNAME": f"tazzz-{name}", **marks(self._home, name)}
        with nullcontext(sys.__stderr__) if self.program.is_task else open_log(self._log) as output:
            self._process = subprocess.Popen(
                # -P: a folder named api/ in the working directory must not shadow the product's.
                [sys.executable, "-P", "-u", *self.program.python_arguments],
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
        self._has_priority = not self.program.nice
        if self.program.nice:
            lower_priority(self._process.pid, self.program.nice)

    def check(self) -> None:
        if self._process is None:
            return
        status = self._process.poll()
        if status is None:
            if not self._has_priority:
                self._has_priority = lower_session_priority(self._process.pid, self.program.nice)
            if not (self.is_ready or self.program.is_task) and self.program.is_serving():
                self.is_ready = self._has_worked = True
            return
        self.forget_process()
        end_processes(self._home, self.program.name, ORPHAN_GRACE_SECONDS)
        if self.program.is_task and status >= 0:
            self.is_ready = True
            if status:
                say(f"{self.program.name} ended with status {status}; serving what was loaded.")
        else:
            self._note_death(f"killed by signal {-status}" if status < 0 else f"exit status {status}")

    def forget_process(self) -> None:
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
            last_words = [] if self.program.is_task else last_log_lines(self._log)[-1:]
            cause = ", ".join([how, *last_words]).rstrip(".")
            raise OperatorError(f"{name} failed {self._deaths} times in a row: {cause}{see_log}.")
        delay_seconds = self._backoff.note_death(time.monotonic())
        say(f"{name} stopped, {how}{see_log}; starting it again in {delay_seconds:g} s.")


class Children:
    def __init__(self, programs: Sequence[Program], home: Path) -> None:
        self._home = home
        self._by_name = {program.name: Child(program, home) for program in programs}

    def tend(self, environment: Mapping[str, str], only: str | None = None) -> None:
        for child in [self._by_name[only]] if only else self._by_name.values():
            child.check()
            if self.are_ready(*child.program.after):
                child.start_if_due(environment)

    def are_ready(self, *names: str) -> bool:
        return all(self._by_name[name].is_ready for name in names)

    def are_all_ready(self) -> bool:
        return self.are_ready(*self._by_name)

    def stop(self, spared: str | None = None) -> None:
        """Until the next `tend`. A task that has finished stays finished."""
        end_processes(self._home, spared=spared)
        for name, child in self._by_name.items():
            if name != spared:
                child.forget_process()
