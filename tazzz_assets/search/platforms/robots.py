# FORWARD tazzz_assets.search.fetching.robots
# ruff: noqa
# fmt: off
from tazzz_assets.search.fetching.robots import *
import importlib, sys
if __name__ == '__main__':
    import runpy; runpy.run_module('tazzz_assets.search.fetching.robots', run_name='__main__')
else:
    sys.modules[__name__] = importlib.import_module('tazzz_assets.search.fetching.robots')
