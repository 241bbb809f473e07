"""What `up` tells the operator while it runs."""

import sys
from contextlib import suppress


def say(message: str) -> None:
    # A closed terminal or pipe must not keep `up` from looking after its children.
    with suppress(OSError):
        print(message, file=sys.stderr, flush=True)
