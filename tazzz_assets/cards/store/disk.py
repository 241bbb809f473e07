# FORWARD tazzz_assets.cards.store.planning
# ruff: noqa
# fmt: off
from tazzz_assets.cards.store.planning import *
import importlib, sys
if __name__ == '__main__':
    import runpy; runpy.run_module('tazzz_assets.cards.store.planning', run_name='__main__')
else:
    sys.modules[__name__] = importlib.import_module('tazzz_assets.cards.store.planning')
