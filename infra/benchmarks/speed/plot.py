"""The results as a picture: four panels of bars."""

import math
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Template

from infra.benchmarks.speed.results import Results
from infra.benchmarks.speed.table import growth_rows, shown
from resources.errors import OperatorError

_VARIANTS = {
    "product": "tazzz",
    "release": "Release 2fff607",
    "meilisearch": "Meilisearch",
    "off": "Cards built live",
    "fixed": "A fixed reply",
}


class Bar(NamedTuple):
    label: str
    value: float | None
    is_main: bool

    @property
    def length(self) -> float:
        return 0 if self.value is None or math.isinf(self.value) else self.value


def write_plot(results: Results, path: Path) -> None:
    pages, grown = results.get("pages", {}), growth_rows(results)
    panels = {
        "A 30-card page, p95 in ms": _variant_bars(pages, "p95_ms"),
        "Pages a second": _variant_bars(pages, "per_second"),
        "Growth: a page, p95 in ms": _growth_bars(grown, "page_p95_ms"),
        "Growth: the backfill, µs a card": _growth_bars(grown, "batch_us_per_card"),
    }
    if not (drawn := {title: bars for title, bars in panels.items() if bars}):
        raise OperatorError("There is nothing to plot until `pages` or `growth` has run.")
    template = Template(Path(__file__).with_suffix(".svg").read_text(encoding="utf-8"), autoescape=True)
    try:
        path.write_text(template.render(panels=drawn, shown=shown), encoding="utf-8")
    except OSError as error:
        raise OperatorError(f"Cannot write {path}: {error.strerror}.") from error


def _variant_bars(pages: dict[str, Any], figure: str) -> list[Bar]:
    return [
        Bar(label, pages[f"{name}_{figure}"], name == "product")
        for name, label in _VARIANTS.items()
        if f"{name}_{figure}" in pages
    ]


def _growth_bars(rows: list[dict[str, Any]], figure: str) -> list[Bar]:
    return [
        Bar(
            f"{row['cars']:,} {'slim' if row['rows'] == 'slim' else 'cars'}",
            row[figure],
            row["rows"] != "slim",
        )
        for row in rows
    ]
