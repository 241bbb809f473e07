# FORWARD resources.call_cache
# ruff: noqa
# fmt: off
from resources.call_cache import *
import importlib, sys
if __name__ == '__main__':
    import runpy; runpy.run_module('resources.call_cache', run_name='__main__')
else:
    sys.modules[__name__] = importlib.import_module('resources.call_cache')
