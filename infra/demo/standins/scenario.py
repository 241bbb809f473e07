# FORWARD infra.demo.standins.sites
# ruff: noqa
# fmt: off
from infra.demo.standins.sites import *
import importlib, sys
if __name__ == '__main__':
    import runpy; runpy.run_module('infra.demo.standins.sites', run_name='__main__')
else:
    sys.modules[__name__] = importlib.import_module('infra.demo.standins.sites')
