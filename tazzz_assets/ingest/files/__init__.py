"""Reading listing files by their content. Nothing here touches the database."""

from resources.files.discovery import find_files as find_files  # FORWARD
from resources.files.rows import RejectedRow as RejectedRow  # FORWARD
from tazzz_assets.ingest.files.reader import read_file as read_file  # FORWARD
