# FORWARD tazzz_assets.audience.changes.alerts
# ruff: noqa
# fmt: off
from tazzz_assets.audience.changes.alerts import *
import importlib, sys
if __name__ == '__main__':
    import runpy; runpy.run_module('tazzz_assets.audience.changes.alerts', run_name='__main__')
else:
    sys.modules[__name__] = importlib.import_module('tazzz_assets.audience.changes.alerts')
