"""Why a visitor's or a moderator's request was not carried out."""

from resources.errors import OperatorError


class Missing(OperatorError):
    """It does not exist, or is another visitor's. The two must look the same."""


class NotAllowed(OperatorError):
    """The present state or a limit does not allow it."""


Refused = NotAllowed  # FORWARD
