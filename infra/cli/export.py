"""`tazzz export`."""

from dataclasses import asdict, field, make_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from infra.cli.common import (
    JsonFlag,
    YesFlag,
    confirm,
    open_database,
    print_aside,
    print_result,
    progress_line,
)
from tazzz_assets.catalog.query import FILTER_SCHEMAS, CarFilter
from tazzz_assets.operations.analysts.export import export_cars, would_replace
from tazzz_assets.operations.analysts.options import FILTER_NAMES, Locale, parse_filters


def _flag(name: str) -> tuple[str, Any, Any]:
    parameter = Parameter(
        name=list(dict.fromkeys([f"--{name.replace('_', '-')}", f"--{name}"])),
        help=FILTER_SCHEMAS[name]["description"],
        group="Filters",
        negative=(),
        json_list=False,
    )
    return name, Annotated[list[str] | None, parameter], field(default=None)


if TYPE_CHECKING:
    Filters = Any
else:
    Filters = make_dataclass("Filters", map(_flag, FILTER_NAMES), kw_only=True)
    # Cyclopts does not look inside a class that seems to come from the standard library.
    Filters.__module__ = __name__


def given_filter(filters: Filters | None) -> CarFilter:
    given = asdict(filters) if filters else {}
    return parse_filters((name, text) for name, texts in given.items() for text in texts or ())


def export(
    path: Path,
    /,
    *,
    filters: Annotated[Filters | None, Parameter(name="*")] = None,
    locale: Locale | None = None,
    yes: YesFlag = False,
    json: JsonFlag = False,
) -> None:
    """Write the active cars that match the filters of GET /cars to a file.

    Parameters
    ----------
    path
        A file whose name ends in .parquet or .csv.
    locale
        The Excel locale of a CSV: en (the default) has commas and 1.5, ru has semicolons and 1,5.
    """
    wanted = given_filter(filters)  # Wrong usage is told before a database is started.
    if is_taken := would_replace(path):
        confirm(f"Replace {path}?", yes=yes)
    with open_database() as conn, progress_line() as show:
        written = export_cars(
            conn,
            path,
            wanted,
            locale=locale or Locale.EN,
            replace=is_taken or yes,
            on_rows=lambda rows: show(f"{rows:,} cars"),
        )
    for warning in written.warnings:
        print_aside(warning)
    if locale is None and path.suffix.lower() == ".csv":
        print_aside("For an Excel with Russian regional settings, add --locale ru.")
    print_result(written, json=json)
