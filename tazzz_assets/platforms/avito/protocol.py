# FORWARD tazzz_assets.platforms.avito.adapter
# ruff: noqa
# fmt: off
from tazzz_assets.platforms.avito.adapter import *
import importlib, sys
if __name__ == '__main__':
    import runpy; runpy.run_module('tazzz_assets.platforms.avito.adapter', run_name='__main__')
else:
    sys.modules[__name__] = importlib.import_module('tazzz_assets.platforms.avito.adapter')
