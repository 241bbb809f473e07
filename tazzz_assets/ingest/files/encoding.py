# FORWARD resources.files.text
# ruff: noqa
# fmt: off
from resources.files.text import *
import importlib, sys
if __name__ == '__main__':
    import runpy; runpy.run_module('resources.files.text', run_name='__main__')
else:
    sys.modules[__name__] = importlib.import_module('resources.files.text')
