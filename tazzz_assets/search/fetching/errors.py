"""The errors of a request to a platform. Every message is safe to show to a visitor."""

from datetime import datetime

from resources.errors import OperatorError


class Gone(Exception):
    """The platform says that the advert is no more."""


class Unavailable(OperatorError):
    """No request goes to this platform for now. That says nothing of any car."""


class Disabled(Unavailable):
    pass


class Suspended(Unavailable):
    def __init__(self, message: str, until: datetime | None = None) -> None:
        super().__init__(message)
        self.until = until  # It is None if only the operator can resume the platform.


class NoHealthyProxy(Unavailable):
    pass


class PlatformFailure(OperatorError):
    def __init__(self, message: str, *, is_transient: bool = False, status: int | None = None) -> None:
        super().__init__(message)
        self.is_transient = is_transient  # It has been retried already, and may still succeed later.
        self.status = status
