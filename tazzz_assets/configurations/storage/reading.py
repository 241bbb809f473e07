# FORWARD tazzz_assets.configurations.storage.rows
# ruff: noqa
# fmt: off
from tazzz_assets.configurations.storage.rows import *
import importlib, sys
if __name__ == '__main__':
    import runpy; runpy.run_module('tazzz_assets.configurations.storage.rows', run_name='__main__')
else:
    sys.modules[__name__] = importlib.import_module('tazzz_assets.configurations.storage.rows')
