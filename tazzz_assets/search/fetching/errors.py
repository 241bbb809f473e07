"""Why a request to a platform gave nothing. Every message is safe to show to a visitor."""

from datetime import datetime

from resources.cancelling import Cancelled
from resources.errors import OperatorError

__all__ = ["Cancelled", "Disabled", "Gone", "NoHealthyProxy", "PlatformFailure", "Suspended", "Unavailable"]


class Gone(Exception):
    """The platform says that the advert is no more."""


class Unavailable(OperatorError):
    """No request goes to this platform for now. That says nothing of any car."""


class Disabled(Unavailable):
    pass


class Suspended(Unavailable):
    def __init__(self, message: str, until: datetime | None = None) -> None:
        super().__init__(message)
        self.until = until  # None: until the operator resumes it.


class NoHealthyProxy(Unavailable):
    pass


class PlatformFailure(OperatorError):
    def __init__(self, message: str, *, is_passing: bool = False, status: int | None = None) -> None:
        super().__init__(message)
        self.is_passing = is_passing  # It has been retried already, and may still succeed later.
        self.status = status
