# FORWARD resources.settings.search
# ruff: noqa
# fmt: off
from resources.settings.search import *
import importlib, sys
if __name__ == '__main__':
    import runpy; runpy.run_module('resources.settings.search', run_name='__main__')
else:
    sys.modules[__name__] = importlib.import_module('resources.settings.search')
