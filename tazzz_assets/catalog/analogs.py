# FORWARD tazzz_assets.catalog.picking
# ruff: noqa
# fmt: off
from tazzz_assets.catalog.picking import *
import importlib, sys
if __name__ == '__main__':
    import runpy; runpy.run_module('tazzz_assets.catalog.picking', run_name='__main__')
else:
    sys.modules[__name__] = importlib.import_module('tazzz_assets.catalog.picking')
