# FORWARD infra.preflight.checks
# ruff: noqa
# fmt: off
from infra.preflight.checks import *
import importlib, sys
if __name__ == '__main__':
    import runpy; runpy.run_module('infra.preflight.checks', run_name='__main__')
else:
    sys.modules[__name__] = importlib.import_module('infra.preflight.checks')
