# FORWARD resources.settings.operations
# ruff: noqa
# fmt: off
from resources.settings.operations import *
import importlib, sys
if __name__ == '__main__':
    import runpy; runpy.run_module('resources.settings.operations', run_name='__main__')
else:
    sys.modules[__name__] = importlib.import_module('resources.settings.operations')
