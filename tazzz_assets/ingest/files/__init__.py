"""Finding listing files and reading them by their content. Nothing here touches the database."""

from tazzz_assets.ingest.files.discovery import find_files
from tazzz_assets.ingest.files.encoding import decode_text
from tazzz_assets.ingest.files.reader import read_file
from tazzz_assets.ingest.files.records import RejectedRow

__all__ = ["RejectedRow", "decode_text", "find_files", "read_file"]
