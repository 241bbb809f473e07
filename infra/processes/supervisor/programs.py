# FORWARD infra.processes.programs
# ruff: noqa
# fmt: off
from infra.processes.programs import *
import importlib, sys
if __name__ == '__main__':
    import runpy; runpy.run_module('infra.processes.programs', run_name='__main__')
else:
    sys.modules[__name__] = importlib.import_module('infra.processes.programs')
