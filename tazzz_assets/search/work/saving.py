"""What pages and details have in common: their failures, and committing through an outage."""

from collections.abc import Callable
from threading import Event
from typing import NamedTuple, Self, TypeVar

import psycopg

from resources.cancelling import Cancelled, pause
from resources.db.batches import commit_batch
from resources.db.connections import Connection
from resources.errors import OperatorError
from resources.logs import get_logger
from tazzz_assets.search.fetching.errors import Disabled, PlatformFailure, Suspended, Unavailable
from tazzz_assets.search.fetching.proxies import Borrow
from tazzz_assets.search.sessions.model import PlatformState

# A restart of the database raises these, and so does a lock that outlasts every retry.
OUTAGE = (OperatorError, psycopg.OperationalError)
RECONNECT_SECONDS = 0.5
# Two attempts at a page or a car are enough, since the gateway makes several in each.
FETCH_ATTEMPTS = 2
BACKOFF_SECONDS = 1

Result = TypeVar("Result")


class FetchFailure(NamedTuple):
    """Why a page or a car's details did not come, in words that a visitor may see."""

    reason: str
    state: PlatformState = PlatformState.FAILED
    is_final: bool = True

    @classmethod
    def of(cls, error: Exception) -> Self:
        """Describes the error that is being handled. A cancellation or an outage is raised again."""
        if isinstance(error, Disabled):
            return cls(str(error), PlatformState.OFF)
        if isinstance(error, Suspended):
            return cls(str(error), PlatformState.SUSPENDED)
        if isinstance(error, Unavailable):
            return cls(str(error))
        if isinstance(error, PlatformFailure):
            return cls(str(error), is_final=not error.is_transient)
        if isinstance(error, (Cancelled, *OUTAGE)):
            raise error
        get_logger().exception("search_step_failed")
        return cls("An internal error stopped it.")


UNSAVED = FetchFailure("The platform's answer could not be saved.")


def commit_patiently(borrow: Borrow, stopping: Event, work: Callable[[Connection], Result]) -> Result:
    """Commits `work`, and waits out an outage. Raises Cancelled if `stopping` is set during one."""
    while True:
        try:
            with borrow() as conn:
                return commit_batch(conn, lambda: work(conn))
        except OUTAGE as error:
            if isinstance(error, psycopg.errors.ProgramLimitExceeded):  # The data is at fault.
                raise
            get_logger().warning("search_save_delayed", error=str(error).partition("\n")[0])
            pause(RECONNECT_SECONDS, stopping)
