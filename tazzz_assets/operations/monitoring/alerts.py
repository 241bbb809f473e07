# FORWARD tazzz_assets.operations.monitoring.faults
# ruff: noqa
# fmt: off
from tazzz_assets.operations.monitoring.faults import *
import importlib, sys
if __name__ == '__main__':
    import runpy; runpy.run_module('tazzz_assets.operations.monitoring.faults', run_name='__main__')
else:
    sys.modules[__name__] = importlib.import_module('tazzz_assets.operations.monitoring.faults')
