# FORWARD infra.processes.preflight
# ruff: noqa
# fmt: off
from infra.processes.preflight import *
import importlib, sys
if __name__ == '__main__':
    import runpy; runpy.run_module('infra.processes.preflight', run_name='__main__')
else:
    sys.modules[__name__] = importlib.import_module('infra.processes.preflight')
