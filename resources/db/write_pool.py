# FORWARD resources.db.pool
# ruff: noqa
# fmt: off
from resources.db.pool import *
import importlib, sys
if __name__ == '__main__':
    import runpy; runpy.run_module('resources.db.pool', run_name='__main__')
else:
    sys.modules[__name__] = importlib.import_module('resources.db.pool')
