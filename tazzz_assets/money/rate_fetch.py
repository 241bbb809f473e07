# FORWARD tazzz_assets.money.rate_files
# ruff: noqa
# fmt: off
from tazzz_assets.money.rate_files import *
import importlib, sys
if __name__ == '__main__':
    import runpy; runpy.run_module('tazzz_assets.money.rate_files', run_name='__main__')
else:
    sys.modules[__name__] = importlib.import_module('tazzz_assets.money.rate_files')
