"""Errors that a command shows as one sentence, without a traceback."""


class OperatorError(Exception):
    """Something that the operator can put right; the message says what. The exit status is 1."""

    exit_status = 1


class UsageError(OperatorError):
    """A wrong argument or setting."""

    exit_status = 2
