"""Runs a search worker. `tazzz up` runs one; more may run beside it, on any machine."""

import sys

from infra.dagster.search_worker.worker import SearchWorker
from resources.errors import OperatorError
from resources.settings import load_settings

if __name__ == "__main__":
    try:
        SearchWorker(load_settings()).run()
    except OperatorError as error:
        print(f"tazzz: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
