"""Writing cars to a Parquet or CSV file, which appears whole or not at all.

Excel opens the CSV by a double click, with numbers as numbers, text as text, and no formulas.
"""

import os
import shutil
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import polars as pl
from msgspec import Struct
from psycopg.sql import SQL, Identifier

from resources.db.connections import Connection
from resources.db.queries import table_columns
from resources.errors import OperatorError, UsageError
from tazzz_assets.catalog.query import CarFilter, filter_conditions
from tazzz_assets.listings.packing import PACKED_COLUMNS, text_of
from tazzz_assets.operations.analysts.options import Locale
from tazzz_assets.vehicles.store import follow_table

FRAME_ROWS = 2000
BOOKKEEPING = frozenset(
    {
        "corrections",
        "engines",
        "facts_seen_at",
        "images_local_json",
        "mileage_seen_at",
        "option_bits",
        "price_basis",
        "price_seen_at",
        "saved_at",
        "search_words",
        "source_rank",
        "stated_prices",
        "status_seen_at",
        "taken_from_sheet",
        "untranslated_terms",
    }
)
_DTYPES: dict[str, pl.DataType] = {
    "smallint": pl.Int16(),
    "integer": pl.Int32(),
    "bigint": pl.Int64(),
    "double precision": pl.Float64(),
    "numeric(14,2)": pl.Decimal(14, 2),
    "numeric": pl.Decimal(38, 12),
    "boolean": pl.Boolean(),
    "date": pl.Date(),
    "timestamp with time zone": pl.Datetime("us", "UTC"),
    "text[]": pl.List(pl.String),
}

ROW_GROUP_ROWS = 10_000

MAX_SHEET_ROWS = 1_048_576
# Excel counts UTF-16 units. It spills the rest of a longer cell into rows of its own.
MAX_CELL_CHARS = 32_767

_SEPARATORS = {Locale.EN: ",", Locale.RU: ";"}
_DECIMAL_SEPARATORS = {Locale.EN: ".", Locale.RU: ","}
_SIGN = r"[=+\-@＝＋－＠]"
_FORMULA = rf"""^(?:[\t\r\n]|[\s"]*{_SIGN})"""
# Excel makes a number, a date or a time of a long id, the VIN 12345E678…, the model 9-3, 1.6 or "5 A".
_CONVERTED = r"^[0-9][0-9 .,:/%+\-]*(?:[eE][+\-]?[0-9]+| [aApP][mM]?)?$"
# From twelve digits on, Excel shows an exponent.
_SHOWN_AS_WRITTEN = r"^(?:0|[1-9][0-9]{0,10})$"


def read_frames(conn: Connection, wanted: CarFilter) -> Generator[pl.DataFrame]:
    """Yields the filter's cars from one snapshot, in the order of ids.

    There is always a first frame, so that an empty export has its columns.
    """
    # A packed value is exported as text, in the place and under the name that it had before.
    types = {
        column.name.removeprefix("plain_"): column.type
        for column in table_columns(conn, "parsed_cars")
        if column.name not in BOOKKEEPING and not column.name.startswith("packed_")
    }
    schema = {name: _DTYPES.get(type_name, pl.String()) for name, type_name in types.items()}
    selected = SQL(", ").join(
        SQL("{}::text" if dtype == pl.String else "{}").format(
            SQL(text_of(name)) if name in PACKED_COLUMNS else Identifier(name)
        )
        for name, dtype in schema.items()
    )
    where, parameters = filter_conditions(wanted)
    statement = SQL("SELECT {} FROM parsed_cars WHERE {} ORDER BY id").format(selected, SQL(where))
    with conn.transaction(), conn.cursor("export", binary=True, scrollable=False) as cursor:
        cursor.execute(statement, parameters)
        yield pl.DataFrame(cursor.fetchmany(FRAME_ROWS), schema, orient="row")
        while rows := cursor.fetchmany(FRAME_ROWS):
            yield pl.DataFrame(rows, schema, orient="row")


class Export(Struct):
    path: str
    rows: int
    warnings: list[str]


def would_replace(path: Path) -> bool:
    """Returns whether the file exists. Raises UsageError for a path that no export can go to."""
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise UsageError(f"Cannot tell the format of {path}; end its name in .parquet or .csv.")
    try:
        if not path.parent.is_dir():
            raise UsageError(f"There is no folder {path.parent}.")
        if path.exists() and not path.is_file():
            raise UsageError(f"{path} is not an ordinary file.")
        return path.exists()
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from error


def export_cars(
    conn: Connection,
    path: Path,
    wanted: CarFilter,
    *,
    locale: Locale = Locale.EN,
    replace: bool = False,
    on_rows: Callable[[int], None] = lambda rows: None,
) -> Export:
    follow_table(conn)
    export = Export(str(path.absolute()), 0, [])

    def counted(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        for frame in frames:
            yield frame
            export.rows += frame.height
            on_rows(export.rows)

    with _drafted(path, replace) as (file, scratch), closing(read_frames(conn, wanted)) as frames:
        if path.suffix.lower() == ".parquet":
            _write_parquet(counted(frames), file, scratch)
            return export
        if cut_cells := write_csv(counted(frames), file, locale):
            export.warnings.append(
                f"Cells cut to Excel's {MAX_CELL_CHARS:,} characters: {cut_cells:,}. Parquet cuts none."
            )
        if export.rows >= MAX_SHEET_ROWS:
            export.warnings.append(f"Excel will load only the first {MAX_SHEET_ROWS - 1:,} cars.")
    return export


def _write_parquet(frames: Iterable[pl.DataFrame], file: BinaryIO, scratch: Path) -> None:
    """Writes each frame to a scratch file and streams them into one, since Polars cannot append."""
    parts = []
    for number, frame in enumerate(frames):
        parts.append(scratch / f"{number}.part")
        frame.write_parquet(parts[-1], compression="lz4", statistics=False)
    pl.scan_parquet(parts, glob=False).sink_parquet(file, row_group_size=ROW_GROUP_ROWS)


@contextmanager
def _drafted(path: Path, replace: bool) -> Iterator[tuple[BinaryIO, Path]]:
    """Gives a file that takes the place of `path` once it is finished, and a folder for scratch files."""
    _is_taken(path, replace)
    target = Path(os.path.realpath(path))
    try:
        with TemporaryDirectory(prefix=".tazzz-export-", dir=target.parent) as folder:
            draft = Path(folder, "draft")
            with draft.open("wb") as file:
                yield file, Path(folder)
                file.flush()
                os.fsync(file.fileno())
            if _is_taken(path, replace):
                shutil.copymode(target, draft)
            draft.replace(target)
    except (OSError, pl.exceptions.ComputeError) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise OperatorError(f"Cannot write {path}: {cause}.") from error


def _is_taken(path: Path, replace: bool) -> bool:
    is_taken = would_replace(path)
    if is_taken and not replace:
        raise OperatorError(f"{path} already exists, and was left as it is.")
    return is_taken


def write_csv(frames: Iterable[pl.DataFrame], file: BinaryIO, locale: Locale) -> int:
    """Writes the frames as one CSV file. Returns how many cells had to be cut short."""
    cut_cells = 0
    for number, frame in enumerate(frames):
        cells = frame.select(_cell(pl.col(name), dtype, locale) for name, dtype in frame.schema.items())
        is_long = _excel_chars(pl.all()) > MAX_CELL_CHARS
        if long_cells := sum(cells.select(is_long.sum()).row(0)):
            cut_cells += long_cells
            cells = cells.select(pl.when(is_long).then(_cut(pl.all())).otherwise(pl.all()))
        cells.write_csv(
            file,
            include_bom=number == 0,
            include_header=number == 0,
            separator=_SEPARATORS[locale],
            line_terminator="\r\n",
        )
    return cut_cells


def _cell(column: pl.Expr, dtype: pl.DataType, locale: Locale) -> pl.Expr:
    if dtype == pl.String:
        return _kept_as_text(column, locale)
    if dtype == pl.List:
        as_json = pl.struct(column.alias("_")).struct.json_encode().str.strip_prefix('{"_":').str.head(-1)
        as_json = pl.when(column.is_not_null()).then(as_json).alias(column.meta.output_name())
        return _kept_as_text(as_json, locale)
    if dtype == pl.Datetime:
        return column.dt.to_string("%Y-%m-%d %H:%M:%S")
    text = column.cast(pl.String)
    if dtype.is_decimal() or dtype.is_float():
        text = text.str.replace(r"\.0+$|(\.[0-9]*[1-9])0+$", "${1}")
        return text.str.replace(".", _DECIMAL_SEPARATORS[locale], literal=True)
    # Excel keeps fifteen digits of a number.
    return text.str.replace(r"^([0-9]{16,})$", "'${1}") if dtype == pl.Int64 else text


def _kept_as_text(text: pl.Expr, locale: Locale) -> pl.Expr:
    is_converted = text.str.contains(_CONVERTED) & ~text.str.contains(_SHOWN_AS_WRITTEN)
    # An Excel of the other locale ignores our quotes, and starts cells at its own separator and at each line.
    foreign = "".join(separator for each, separator in _SEPARATORS.items() if each is not locale)
    text = text.str.replace_all(rf'([{foreign}\r\n])("*{_SIGN})', "${1} ${2}")
    return (
        pl.when(is_converted | text.str.contains(_FORMULA)).then(text.str.replace("^", "'")).otherwise(text)
    )


def _excel_chars(text: pl.Expr) -> pl.Expr:
    return text.str.len_chars() + text.str.count_matches(r"[\x{10000}-\x{10FFFF}]")


def _cut(text: pl.Expr) -> pl.Expr:
    head = text.str.head(MAX_CELL_CHARS - 1)
    excess = _excel_chars(head).cast(pl.Int64) - (MAX_CELL_CHARS - 1)
    return head.str.head(MAX_CELL_CHARS - 1 - excess.clip(0, MAX_CELL_CHARS // 2)) + "…"
