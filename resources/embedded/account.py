# FORWARD resources.embedded.binaries
# ruff: noqa
# fmt: off
from resources.embedded.binaries import *
import importlib, sys
if __name__ == '__main__':
    import runpy; runpy.run_module('resources.embedded.binaries', run_name='__main__')
else:
    sys.modules[__name__] = importlib.import_module('resources.embedded.binaries')
