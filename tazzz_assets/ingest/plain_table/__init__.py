"""The plain listing table: cars as people keep them in a spreadsheet. Files are not opened here."""

from tazzz_assets.ingest.plain_table.headings import is_unit_of
from tazzz_assets.ingest.plain_table.rows import PlainTable, recognise

__all__ = ["PlainTable", "is_unit_of", "recognise"]
