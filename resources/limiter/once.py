"""One call for one input while it is in use. Each outcome is committed at once, so a crash loses none."""

import math
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from typing import NamedTuple

from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.limiter.slots import hold_slot
from resources.logs import get_logger

QUERIES = load_queries(__file__)

# Gives an input's result or raises InputFault. Any other error is an outage, and is held against no input.
Call = Callable[[str], str]


class InputFault(Exception):
    def __init__(self, cause: str, *, is_passing: bool = False) -> None:
        super().__init__(cause)
        self.is_passing = is_passing


class Outcome(NamedTuple):
    result: str | None
    is_postponed: bool = False


@dataclass(frozen=True)
class Once:
    conn: Connection
    kind: str
    # What a fault depends on besides the input. When this text changes, failed inputs get another chance.
    rules: str
    threads: int
    max_attempts: float = math.inf
    is_intact: Callable[[str], bool] = lambda result: True

    def outcomes(self, inputs: Iterable[str], call: Call) -> dict[str, Outcome]:
        distinct = list(dict.fromkeys(inputs))
        pool = ThreadPoolExecutor(self.threads)
        try:
            return dict(zip(distinct, pool.map(partial(self._outcome, call), distinct), strict=True))
        except Exception:
            # Calls under way may be paid for already, so they finish. Only an interruption abandons them.
            pool.shutdown(cancel_futures=True)
            raise
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _outcome(self, call: Call, given: str) -> Outcome:
        digest = sha256(given.encode())
        key = {
            "kind": self.kind,
            "input_sha256": digest.digest(),
            "rules_digest": sha256(self.rules.encode()).hexdigest()[:16],
        }
        with hold_slot(self.conn, f"{self.kind} {digest.hexdigest()}", 1):
            row = self.conn.execute(QUERIES["read"], key).fetchone()
            result, failed_attempts, is_postponed, is_due = row or (None, 0, False, True)
            if not is_due and (result is None or self.is_intact(result)):
                return Outcome(result, is_postponed)
            try:
                outcome, cause = Outcome(call(given)), None
            except InputFault as fault:
                failed_attempts += 1
                outcome = Outcome(None, fault.is_passing and failed_attempts < self.max_attempts)
                cause = str(fault)
                if not outcome.is_postponed:
                    get_logger().warning("call_given_up", kind=self.kind, cause=cause)
            record = outcome._asdict() | {"fault": cause, "failed_attempts": failed_attempts}
            self.conn.execute(QUERIES["write"], key | record)
            return outcome
