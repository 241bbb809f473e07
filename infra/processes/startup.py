"""What makes a process of the product start and end sooner. It imports nothing slow."""

import atexit
import gc
import sys
from importlib import import_module

# At Python's 700, loading the libraries walks their objects over and over, and frees none.
ALLOCATIONS_BETWEEN_COLLECTIONS = 20_000


def tune_interpreter() -> None:
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # The last collection would only free what the kernel is about to.
    do_without("httpx._main")  # Its command line, which loads click, rich and pygments.


def do_without(*modules: str) -> None:
    """Importing them then fails as if they were not installed, which libraries allow for their extras."""
    for name in modules:
        sys.modules.setdefault(name, None)  # type: ignore[arg-type]


def import_without(module: str, *extras: str) -> None:
    """Whoever needs one of the extras later can still import it."""
    hidden = [name for name in extras if name not in sys.modules]
    do_without(*hidden)
    try:
        import_module(module)
    finally:
        for name in hidden:
            del sys.modules[name]
