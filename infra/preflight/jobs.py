# FORWARD infra.dagster.jobs
# ruff: noqa
# fmt: off
from infra.dagster.jobs import *
import importlib, sys
if __name__ == '__main__':
    import runpy; runpy.run_module('infra.dagster.jobs', run_name='__main__')
else:
    sys.modules[__name__] = importlib.import_module('infra.dagster.jobs')
