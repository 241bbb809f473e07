# FORWARD resources.logins
# ruff: noqa
# fmt: off
from resources.logins import *
import importlib, sys
if __name__ == '__main__':
    import runpy; runpy.run_module('resources.logins', run_name='__main__')
else:
    sys.modules[__name__] = importlib.import_module('resources.logins')
