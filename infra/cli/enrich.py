# FORWARD infra.cli.cards
# ruff: noqa
# fmt: off
from infra.cli.cards import *
import importlib, sys
if __name__ == '__main__':
    import runpy; runpy.run_module('infra.cli.cards', run_name='__main__')
else:
    sys.modules[__name__] = importlib.import_module('infra.cli.cards')
