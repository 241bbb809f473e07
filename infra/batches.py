# FORWARD infra.database
# ruff: noqa
# fmt: off
from infra.database import *
import importlib, sys
if __name__ == '__main__':
    import runpy; runpy.run_module('infra.database', run_name='__main__')
else:
    sys.modules[__name__] = importlib.import_module('infra.database')
