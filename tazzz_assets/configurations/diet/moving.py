# FORWARD tazzz_assets.configurations.diet.archive
# ruff: noqa
# fmt: off
from tazzz_assets.configurations.diet.archive import *
import importlib, sys
if __name__ == '__main__':
    import runpy; runpy.run_module('tazzz_assets.configurations.diet.archive', run_name='__main__')
else:
    sys.modules[__name__] = importlib.import_module('tazzz_assets.configurations.diet.archive')
