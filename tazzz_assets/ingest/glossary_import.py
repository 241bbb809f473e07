# FORWARD tazzz_assets.ingest.glossary.importer
# ruff: noqa
# fmt: off
from tazzz_assets.ingest.glossary.importer import *
import importlib, sys
if __name__ == '__main__':
    import runpy; runpy.run_module('tazzz_assets.ingest.glossary.importer', run_name='__main__')
else:
    sys.modules[__name__] = importlib.import_module('tazzz_assets.ingest.glossary.importer')
