# FORWARD resources.db.queries
# ruff: noqa
# fmt: off
from resources.db.queries import *
import importlib, sys
if __name__ == '__main__':
    import runpy; runpy.run_module('resources.db.queries', run_name='__main__')
else:
    sys.modules[__name__] = importlib.import_module('resources.db.queries')
