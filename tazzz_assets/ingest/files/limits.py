"""The stated limits of a file. CSV, JSON Lines and Parquet are streamed, and may be of any size."""

MB = 1024 * 1024

MAX_DOCUMENT_BYTES = 64 * MB  # JSON or HTML, which is parsed whole.
MAX_JSON_DEPTH = 100
MAX_UNCLOSED_TAGS = 20_000  # The time to parse HTML grows with the square of its depth.

MAX_ROW_CHARS = 1_000_000
MAX_ROW_LINES = 1_000
MAX_COLUMNS = 1_000
MAX_ROWS_ABOVE_HEADER = 50

MAX_WORKBOOK_BYTES = 512 * MB  # Unpacked.
MAX_UNPACKER_MEMORY_BYTES = 2048 * MB

MAX_REJECTED_RAW_BYTES = 1 * MB
