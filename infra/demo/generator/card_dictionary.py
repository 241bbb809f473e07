# FORWARD infra.demo.generator.population
# ruff: noqa
# fmt: off
from infra.demo.generator.population import *
import importlib, sys
if __name__ == '__main__':
    import runpy; runpy.run_module('infra.demo.generator.population', run_name='__main__')
else:
    sys.modules[__name__] = importlib.import_module('infra.demo.generator.population')
