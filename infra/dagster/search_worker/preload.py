"""The module that the fork server imports, once, so that every child starts warm."""

import signal
import sys

from infra.dagster.search_worker.children import warm_up
from infra.dagster.search_worker.worker import SEARCH_ENDED
from resources.errors import OperatorError
from resources.settings import load_settings

try:
    warm_up(load_settings())
except OperatorError as error:
    sys.exit(f"tazzz: {error}")
# Children inherit the mask, so the signal waits for a run that is still starting.
signal.pthread_sigmask(signal.SIG_BLOCK, {SEARCH_ENDED})
# The server must outlive its children to report their ends, and it ends by itself after them.
signal.signal(signal.SIGTERM, signal.SIG_IGN)
