"""Errors that a command shows as one sentence, without a traceback."""


class OperatorError(Exception):
    """A fault that the operator can fix, as its message says. The exit status is 1."""

    exit_status = 1


class UsageError(OperatorError):
    """A wrong argument or setting."""

    exit_status = 2
