"""A cache in Postgres for costly calls, such as a translation or a download, which all processes share."""

import math
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from typing import NamedTuple

from resources.db.connections import Connection
from resources.db.queries import fetch_rows, load_queries
from resources.limiter.slots import hold_slot
from resources.logs import get_logger

QUERIES = load_queries(__file__)

# A call returns an input's result or raises InputFault. Any other error is an outage, and is not recorded.
Call = Callable[[str], str]


class InputFault(Exception):
    """The call failed because of its input. With `is_transient`, a later attempt may succeed."""

    def __init__(self, cause: str, *, is_transient: bool = False) -> None:
        super().__init__(cause)
        self.is_transient = is_transient


class CallOutcome(NamedTuple):
    """A call's result, which is None after a fault. A postponed call is tried again later."""

    result: str | None
    is_postponed: bool = False


@dataclass(frozen=True)
class CallCache:
    """Makes one call for each input, and commits each outcome at once so that a crash loses none.

    `conn` is in autocommit mode.
    """

    conn: Connection
    kind: str
    # This describes what a fault depends on besides the input. When it changes, failed inputs are retried.
    rules: str
    threads: int
    max_attempts: float = math.inf
    is_intact: Callable[[str], bool] = lambda result: True

    def outcomes(self, inputs: Iterable[str], call: Call) -> dict[str, CallOutcome]:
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

    def _outcome(self, call: Call, given: str) -> CallOutcome:
        digest = sha256(given.encode())
        key = {
            "kind": self.kind,
            "input_sha256": digest.digest(),
            "rules_digest": sha256(self.rules.encode()).hexdigest()[:16],
        }
        with hold_slot(self.conn, f"{self.kind} {digest.hexdigest()}", 1):
            failed_attempts = 0
            for stored in fetch_rows(self.conn, QUERIES["read"], key):
                if not stored.is_due and (stored.result is None or self.is_intact(stored.result)):
                    return CallOutcome(stored.result, stored.is_postponed)
                failed_attempts = stored.failed_attempts
            try:
                outcome, cause = CallOutcome(call(given)), None
            except InputFault as fault:
                failed_attempts += 1
                outcome = CallOutcome(None, fault.is_transient and failed_attempts < self.max_attempts)
                cause = str(fault)
                if not outcome.is_postponed:
                    get_logger().warning("call_given_up", kind=self.kind, cause=cause)
            record = outcome._asdict() | {"fault": cause, "failed_attempts": failed_attempts}
            self.conn.execute(QUERIES["write"], key | record)
            return outcome
