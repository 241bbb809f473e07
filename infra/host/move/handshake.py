# FORWARD infra.host.move.journal
# ruff: noqa
# fmt: off
from infra.host.move.journal import *
import importlib, sys
if __name__ == '__main__':
    import runpy; runpy.run_module('infra.host.move.journal', run_name='__main__')
else:
    sys.modules[__name__] = importlib.import_module('infra.host.move.journal')
