"""Named statements from the `.sql` file beside a module. Each starts at a line `-- name: its_name`."""

import re
from pathlib import Path

from psycopg.sql import SQL

_NAME_LINE = re.compile(r"^-- name: (\w+)\n", re.MULTILINE)


def load_queries(module_file: str) -> dict[str, SQL]:
    _, *parts = _NAME_LINE.split(Path(module_file).with_suffix(".sql").read_text(encoding="utf-8"))
    return {name: SQL(body.strip()) for name, body in zip(parts[::2], parts[1::2], strict=True)}
