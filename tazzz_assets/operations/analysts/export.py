"""Writing cars to a Parquet or CSV file, which appears whole or not at all."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import polars as pl
from msgspec import Struct

from resources.db.connections import Connection
from resources.errors import OperatorError, UsageError
from tazzz_assets.catalog.query import CarFilter
from tazzz_assets.operations.analysts.excel_csv import MAX_CELL_CHARS, MAX_SHEET_ROWS, write_csv
from tazzz_assets.operations.analysts.frames import read_frames
from tazzz_assets.operations.analysts.options import FILTER_NAMES as FILTER_NAMES
from tazzz_assets.operations.analysts.options import Locale
from tazzz_assets.operations.analysts.options import parse_filters as parse_filters

ROW_GROUP_ROWS = 10_000


class Export(Struct):
    path: str
    rows: int
    warnings: list[str]


def would_replace(path: Path) -> bool:
    """Refuses a path that no export can go to."""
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
    """Polars cannot append to a Parquet file, but it can stream many into one."""
    parts = []
    for number, frame in enumerate(frames):
        parts.append(scratch / f"{number}.part")
        frame.write_parquet(parts[-1], compression="lz4", statistics=False)
    pl.scan_parquet(parts, glob=False).sink_parquet(file, row_group_size=ROW_GROUP_ROWS)


@contextmanager
def _drafted(path: Path, replace: bool) -> Iterator[tuple[BinaryIO, Path]]:
    """A file that takes the place of `path` once it is finished, and a folder for scratch files."""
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
