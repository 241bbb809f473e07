"""A durable queue over the caller's own table: SKIP LOCKED, a fenced lease, backoff and parking.

The table has these columns, and two partial indexes that keep a claim's cost independent of its size:

    id bigint PRIMARY KEY,
    state text NOT NULL DEFAULT 'pending',  -- or processing, waiting, done, parked
    due_at timestamptz,                     -- when the lease or the wait ends; else null
    claim_token uuid,
    attempts smallint NOT NULL DEFAULT 0,
    is_suspect boolean NOT NULL DEFAULT false,
    last_error text

    CREATE INDEX ON items (<the order>) WHERE state = 'pending';
    CREATE INDEX ON items (due_at) WHERE due_at IS NOT NULL;

An item changes state in place, so requeueing it never collides with a dedup key that covers all states.
"""

import random
import threading
from collections import namedtuple
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal
from uuid import UUID

import psycopg
from psycopg.sql import SQL, Composable, Composed, Identifier

from resources.db.connections import Connection, connect
from resources.db.leases import keep_renewing
from resources.db.queries import load_queries, storable

QUERIES = load_queries(__file__)
EVERY_ITEM = SQL("true")
LAPSE_ERROR = "Its worker died or stalled."
MAX_ERROR_CHARACTERS = 1000
# The statement `claim` returns this many columns before the queue's `columns`.
_OWN_COLUMNS = 5

State = Literal["pending", "processing", "waiting", "done", "parked"]


@dataclass(frozen=True, slots=True)
class QueueClaim:
    id: int
    token: UUID
    attempts: int  # The attempts that failed before this one.
    is_suspect: bool  # A worker died holding it.
    row: Any = field(compare=False)  # A named tuple of the queue's `columns`.


@dataclass(frozen=True)
class Queue:
    """A queue's table and policy. In `order`, `columns` and conditions the table is called `item`.

    A method that takes claims checks their tokens, and returns the ids of those still held. Write results
    for those ids only, in the same transaction.
    """

    table: str
    order: Composable
    columns: Composable
    lease_seconds: float = 30.0
    max_attempts: int = 5
    first_backoff_seconds: float = 10.0
    max_backoff_seconds: float = 3600.0
    deletes_finished: bool = False

    def claim(
        self,
        conn: Connection,
        limit: int,
        condition: Composable = EVERY_ITEM,
        parameters: Mapping[str, Any] | None = None,
        *,
        takes_suspects: bool = True,
    ) -> list[QueueClaim]:
        """Claims the first pending items, in order; a suspect comes alone. Commit before the work starts."""
        self.return_due(conn)
        values = {
            **(parameters or {}),
            "queue_limit": limit,
            "queue_lease_seconds": self.lease_seconds,
            "queue_takes_suspects": takes_suspects,
        }
        cursor = self._run(conn, "claim", values, condition)
        row_type = _row_type(tuple(column.name for column in (cursor.description or ())[_OWN_COLUMNS:]))
        return [
            QueueClaim(item_id, token, attempts, is_suspect, row_type(*columns))
            for _place, item_id, token, attempts, is_suspect, *columns in sorted(cursor)
        ]

    def return_due(self, conn: Connection) -> int:
        """Requeues up to 1,000 items whose backoff or lease has ended. Every claim starts with this."""
        values = {"max_attempts": self.max_attempts, "lapse_error": LAPSE_ERROR}
        return self._run(conn, "return_due", values).rowcount

    def renew(self, conn: Connection, claims: Collection[QueueClaim]) -> set[int]:
        return self._fenced(conn, "renew", claims, seconds=self.lease_seconds)

    def finish(self, conn: Connection, claims: Collection[QueueClaim]) -> set[int]:
        return self._fenced(conn, "delete" if self.deletes_finished else "finish", claims)

    def fail(
        self, conn: Connection, claim: QueueClaim, error: str, *, is_final: bool = False
    ) -> State | None:
        """Counts an attempt, and backs off or parks the item. Returns its state, or None for a lost claim."""
        state: State = "parked" if is_final or claim.attempts + 1 >= self.max_attempts else "waiting"
        longest_seconds = min(self.first_backoff_seconds * 2**claim.attempts, self.max_backoff_seconds)
        seconds = longest_seconds * random.uniform(0.75, 1)
        error = storable(error[:MAX_ERROR_CHARACTERS])
        values = {"state": state, "seconds": seconds, "attempts": 1, "error": error}
        return state if self._fenced(conn, "put_back", [claim], **values) else None

    def release(
        self,
        conn: Connection,
        claims: Collection[QueueClaim],
        *,
        seconds: float = 0,
        reason: str | None = None,
    ) -> set[int]:
        """Gives the items back without counting an attempt, as after an outage or at a shutdown."""
        state = "waiting" if seconds > 0 else "pending"
        error = reason and storable(reason[:MAX_ERROR_CHARACTERS])
        return self._fenced(conn, "put_back", claims, state=state, seconds=seconds, attempts=0, error=error)

    def replay(
        self,
        conn: Connection,
        condition: Composable = EVERY_ITEM,
        parameters: Mapping[str, Any] | None = None,
        *,
        states: Sequence[State] = ("parked",),
    ) -> int:
        """Queues items afresh. Whoever is processing one of them loses it."""
        values = {**(parameters or {}), "queue_states": list(states)}
        return self._run(conn, "replay", values, condition).rowcount

    def statement(self, name: str, condition: Composable = EVERY_ITEM) -> Composed:
        return QUERIES[name].format(
            table=Identifier(self.table), order=self.order, columns=self.columns, condition=condition
        )

    def _fenced(self, conn: Connection, name: str, claims: Collection[QueueClaim], **values: Any) -> set[int]:
        if not claims:
            return set()
        values |= {"ids": [claim.id for claim in claims], "tokens": [claim.token for claim in claims]}
        return {item_id for (item_id,) in self._run(conn, name, values)}

    def _run(
        self, conn: Connection, name: str, values: Mapping[str, Any], condition: Composable = EVERY_ITEM
    ) -> psycopg.Cursor[tuple[Any, ...]]:
        # A plan prepared while the table was nearly empty would scan all of it after a burst.
        return conn.execute(self.statement(name, condition), values, prepare=False)


class ClaimHolder:
    """One process's claims, renewed while their work lasts. Threads may share it. See `hold_claims`."""

    def __init__(self, queue: Queue) -> None:
        self._queue = queue
        self._held: set[QueueClaim] = set()
        self._lock = threading.Lock()

    @contextmanager
    def claim(
        self,
        conn: Connection,
        limit: int,
        condition: Composable = EVERY_ITEM,
        parameters: Mapping[str, Any] | None = None,
    ) -> Iterator[list[QueueClaim]]:
        """Yields claims, on an autocommit `conn`. One left unsettled is requeued when its lease lapses."""
        with self._lock:
            # With one suspect at a time in a process, the process's death points at that one.
            takes_suspects = not any(claim.is_suspect for claim in self._held)
            claims = self._queue.claim(conn, limit, condition, parameters, takes_suspects=takes_suspects)
            self._held.update(claims)
        try:
            yield claims
        finally:
            with self._lock:
                self._held.difference_update(claims)

    def renew(self, url: str) -> None:
        claims = self._held.copy()  # No lock is taken, so a slow claim cannot delay a renewal.
        if claims:
            with connect(url) as conn:
                self._queue.renew(conn, claims)


@contextmanager
def hold_claims(url: str, queue: Queue) -> Iterator[ClaimHolder]:
    """Yields a holder whose claims a thread renews. The thread connects only for each renewal."""
    holder = ClaimHolder(queue)
    with keep_renewing(lambda: holder.renew(url), queue.lease_seconds):
        yield holder


@cache
def _row_type(names: tuple[str, ...]) -> Any:
    return namedtuple("QueueRow", names, rename=True)
