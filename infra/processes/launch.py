"""`python -m infra.processes.launch MODULE ARGS…`: as `python -m MODULE ARGS…`, in a tuned interpreter.

A child of `multiprocessing`, such as a run or an API worker, imports this module first, and is tuned too.
"""

import runpy
import sys

from infra.processes.startup import import_without, tune_interpreter

if __name__ in ("__main__", "__mp_main__"):
    tune_interpreter()
    import_without("structlog", "rich")  # For coloured tracebacks, and services write to files.
    if "infra.processes.serve_api" in sys.argv:
        import_without("socketio", "redis", "requests", "aiohttp")  # For its clients and its brokers.

if __name__ == "__main__":
    # The module's name stays the first argument, where a child of `multiprocessing` finds it too.
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__")
