"""CSV that Excel opens by a double click: numbers as numbers, text as text, and no formulas."""

from collections.abc import Iterable
from typing import BinaryIO

import polars as pl

from tazzz_assets.operations.analysts.options import Locale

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
