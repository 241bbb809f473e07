# FORWARD resources.limiter.rates
# ruff: noqa
# fmt: off
from resources.limiter.rates import *
import importlib, sys
if __name__ == '__main__':
    import runpy; runpy.run_module('resources.limiter.rates', run_name='__main__')
else:
    sys.modules[__name__] = importlib.import_module('resources.limiter.rates')
