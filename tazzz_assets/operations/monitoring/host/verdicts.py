# FORWARD tazzz_assets.operations.monitoring.host.capacity
# ruff: noqa
# fmt: off
from tazzz_assets.operations.monitoring.host.capacity import *
import importlib, sys
if __name__ == '__main__':
    import runpy; runpy.run_module('tazzz_assets.operations.monitoring.host.capacity', run_name='__main__')
else:
    sys.modules[__name__] = importlib.import_module('tazzz_assets.operations.monitoring.host.capacity')
