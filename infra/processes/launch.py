"""`python -m infra.processes.launch MODULE ARGS…` runs `python -m MODULE ARGS…`."""

import runpy
import sys

if __name__ == "__main__":
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__")
