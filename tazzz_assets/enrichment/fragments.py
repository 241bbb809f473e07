# FORWARD tazzz_assets.enrichment.translation.terms
# ruff: noqa
# fmt: off
from tazzz_assets.enrichment.translation.terms import *
import importlib, sys
if __name__ == '__main__':
    import runpy; runpy.run_module('tazzz_assets.enrichment.translation.terms', run_name='__main__')
else:
    sys.modules[__name__] = importlib.import_module('tazzz_assets.enrichment.translation.terms')
