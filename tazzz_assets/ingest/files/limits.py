"""The stated limits of a file. Tables are streamed, and may be of any length.

`resources.parsing` has the limits of JSON, HTML and XML themselves.
"""

MB = 1024 * 1024

MAX_DOCUMENT_BYTES = 16 * MB  # JSON or HTML that is parsed whole.

MAX_ROW_CHARS = 1_000_000
MAX_ROW_LINES = 1_000
MAX_COLUMNS = 1_000
MAX_ROWS_ABOVE_HEADER = 50
MAX_RECORDS_BEFORE_CAR = 200
MAX_BLANK_LINES = 1_100_000  # A spreadsheet may save all of its 1,048,576 rows.

MAX_OLD_WORKBOOK_BYTES = 128 * MB

MAX_RECORD_BYTES = 5 * MB  # Whatever it came in. It is kept as the car's raw payload.
MAX_REJECTED_RAW_BYTES = 1 * MB
