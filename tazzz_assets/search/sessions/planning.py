# FORWARD tazzz_assets.search.sessions.creation
# ruff: noqa
# fmt: off
from tazzz_assets.search.sessions.creation import *
import importlib, sys
if __name__ == '__main__':
    import runpy; runpy.run_module('tazzz_assets.search.sessions.creation', run_name='__main__')
else:
    sys.modules[__name__] = importlib.import_module('tazzz_assets.search.sessions.creation')
