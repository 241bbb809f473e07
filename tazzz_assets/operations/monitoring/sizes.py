# FORWARD tazzz_assets.operations.monitoring.old_data
# ruff: noqa
# fmt: off
from tazzz_assets.operations.monitoring.old_data import *
import importlib, sys
if __name__ == '__main__':
    import runpy; runpy.run_module('tazzz_assets.operations.monitoring.old_data', run_name='__main__')
else:
    sys.modules[__name__] = importlib.import_module('tazzz_assets.operations.monitoring.old_data')
