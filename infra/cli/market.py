# FORWARD infra.cli.upkeep
# ruff: noqa
# fmt: off
from infra.cli.upkeep import *
import importlib, sys
if __name__ == '__main__':
    import runpy; runpy.run_module('infra.cli.upkeep', run_name='__main__')
else:
    sys.modules[__name__] = importlib.import_module('infra.cli.upkeep')
