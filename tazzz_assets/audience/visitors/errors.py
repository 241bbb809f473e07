"""The errors of a visitor's or a moderator's request."""

from resources.errors import OperatorError


class Missing(OperatorError):
    """The car or listing does not exist, or is another visitor's. The two must look the same."""


class NotAllowed(OperatorError):
    """The present state or a limit does not allow the request."""
