"""What a benchmark works on, and how it sums up timings."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from infra.benchmarks.scratch import Scratch
from infra.demo.generator.population import synthetic_listings

SEED = 1
SHEET_ROWS = 23_588
SEARCH_COUNTS = (12, 50)
_COLUMNS = (
    *("platform", "source_id", "trim", "year", "mileage_km", "price_amount", "price_currency", "fuel"),
    *("displacement_cc", "power_hp", "gearbox", "drive", "color", "city", "photos", "options", "description"),
)

Figures = dict[str, float | int | bool | str]


@dataclass(frozen=True)
class Workload:
    cars: int
    listings: Path | None
    sheet_rows: int = SHEET_ROWS
    sheets: Path | None = None
    search_counts: Sequence[int] = SEARCH_COUNTS
    posts: int = 100_000
    feeds: Path | None = None
    is_brief: bool = False
    workers: int = 1

    def load(self, scratch: Scratch) -> None:
        if self.listings:
            scratch.command("import", self.listings.absolute())
        else:
            scratch.command("generate", self.cars, "--seed", SEED)

    def listing_files(self, folder: Path, seed: int = SEED) -> Path:
        """The operator's files, or else generated cars as a plain table in JSON Lines."""
        if self.listings:
            return self.listings.absolute()
        path = folder / "listings.jsonl"
        with path.open("wb") as file:
            for number in range(self.cars):
                car = synthetic_listings(seed, number)[0]
                row = {"make": car.make_original, "model": car.model_original}
                file.write(msgspec.json.encode(row | {name: getattr(car, name) for name in _COLUMNS}) + b"\n")
        return path


def percentile(values: Sequence[float], share: float) -> float:
    """By nearest rank."""
    return round(sorted(values)[math.ceil(share * len(values)) - 1], 2)
