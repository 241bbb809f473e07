# FORWARD infra.processes.children
# ruff: noqa
# fmt: off
from infra.processes.children import *
import importlib, sys
if __name__ == '__main__':
    import runpy; runpy.run_module('infra.processes.children', run_name='__main__')
else:
    sys.modules[__name__] = importlib.import_module('infra.processes.children')
