"""Why a page or a car's details did not come, in words that a visitor may see."""

from typing import NamedTuple

import psycopg

from resources.cancelling import Cancelled
from resources.errors import OperatorError
from resources.logs import get_logger
from tazzz_assets.search.fetching.errors import Disabled, PlatformFailure, Suspended, Unavailable
from tazzz_assets.search.sessions.model import PlatformState

# What a restart of the database raises, and what a lock that outlasts every retry does.
OUTAGE = (OperatorError, psycopg.OperationalError)


class Failure(NamedTuple):
    reason: str
    state: PlatformState = PlatformState.FAILED
    is_final: bool = True

    @classmethod
    def of(cls, error: Exception) -> "Failure":
        """Call it while handling the error. What is no fault of the task is raised again."""
        if isinstance(error, Disabled):
            return cls(str(error), PlatformState.OFF)
        if isinstance(error, Suspended):
            return cls(str(error), PlatformState.SUSPENDED)
        if isinstance(error, Unavailable):
            return cls(str(error))
        if isinstance(error, PlatformFailure):
            return cls(str(error), is_final=not error.is_passing)
        if isinstance(error, (Cancelled, *OUTAGE)):
            raise error
        get_logger().exception("search_step_failed")
        return cls("An internal error stopped it.")
