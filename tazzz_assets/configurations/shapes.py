# FORWARD tazzz_assets.configurations.parsing.schema
# ruff: noqa
# fmt: off
from tazzz_assets.configurations.parsing.schema import *
import importlib, sys
if __name__ == '__main__':
    import runpy; runpy.run_module('tazzz_assets.configurations.parsing.schema', run_name='__main__')
else:
    sys.modules[__name__] = importlib.import_module('tazzz_assets.configurations.parsing.schema')
