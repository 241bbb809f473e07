"""Measures how often the horsepower estimator answers and how wrong it is, on cars whose power is stated.

The same run checks the table of vehicles, whose figures start with `table_`.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from infra.benchmarks.scratch import Scratch
from infra.benchmarks.vehicles import measure_table
from infra.benchmarks.workload import Figures, percentile
from resources.db.connections import Connection
from resources.db.queries import fetch_rows
from tazzz_assets.enrichment.power.enricher import POWER_ESTIMATES, ModelKey, model_key, read_kinds
from tazzz_assets.enrichment.power.estimator import CLIFF_HP, Evidence, estimate_power, likely_range_hp
from tazzz_assets.listings.codes import Gearbox
from tazzz_assets.listings.model import Car
from tazzz_assets.vehicles.engine_facts import EngineFacts, engine_of

_WORD = re.compile(r"\d+|[^\W\d]+")
# A facelift, an emission standard or a platform's word for the gearbox does not make another trim.
_NO_PART_OF_A_TRIM = re.compile(
    r"обновлённый|дважды|трижды|рестайлинг|china vi?\b|\b(?:a?[am]t|cvt|[ам]кпп)\b"
)
# Only a detail record states the displacement.
_ENCAR_COVERAGE = """
SELECT displacement_cc IS NOT NULL AS is_detail, count(*) AS cars, count(estimated_power_hp) AS estimated
FROM parsed_cars WHERE platform = 'encar' AND power_hp IS NULL GROUP BY 1
"""


class CarGroup(NamedTuple):
    """Cars of one model that agree in all that the estimator reads."""

    engine: EngineFacts
    power_hp: int
    cars: int
    trim: frozenset[str]
    drivetrain: tuple[object, ...]


class PowerTrial(NamedTuple):
    kind: CarGroup
    estimate: int | None


def power_estimates(scratch: Scratch) -> Figures:
    scratch.load_cars()
    scratch.command("enrich", POWER_ESTIMATES.name)
    with scratch.connect() as conn:
        return measure(conn) | measure_table(conn)


def measure(conn: Connection) -> Figures:
    """Estimates each car from other trims.

    The `abroad_` figures also hold out the car's own market. None of them uses the table of vehicles.
    """
    models = kinds_by_model(read_kinds(conn))
    trials_by_prefix = {
        "": trials(models.values(), is_abroad=False),
        "abroad_": trials(models.values(), is_abroad=True),
    }
    figures = {
        prefix + name: value
        for prefix, tried in trials_by_prefix.items()
        for name, value in _summary(list(tried)).items()
    }
    for row in fetch_rows(conn, _ENCAR_COVERAGE):
        name = "encar_details" if row.is_detail else "encar_search_rows"
        figures |= {name: row.cars, f"{name}_coverage_pct": _percent(row.estimated, row.cars)}
    return figures


def kinds_by_model(counted: Iterable[tuple[Car, int]]) -> dict[ModelKey, list[CarGroup]]:
    models: defaultdict[ModelKey, list[CarGroup]] = defaultdict(list)
    for car, cars in counted:
        engine = engine_of(car)
        trim = _WORD.findall(_NO_PART_OF_A_TRIM.sub(" ", (car.trim_ru or car.trim or "").lower()))
        is_manual = car.gearbox and car.gearbox == Gearbox.MANUAL
        drivetrain = (engine.fuel, engine.decilitres, is_manual, car.drive)
        models[model_key(car)].append(CarGroup(engine, car.power_hp or 0, cars, frozenset(trim), drivetrain))
    return models


def trials(models: Iterable[list[CarGroup]], *, is_abroad: bool) -> Iterator[PowerTrial]:
    for kinds in models:
        by_trim = defaultdict(list)
        for kind in kinds:
            by_trim[kind.trim, kind.drivetrain, kind.engine.market].append(kind)
        for (_, _, market), held_out in by_trim.items():
            evidence: Evidence = Counter()
            for other in kinds:
                if not (
                    _may_be_same_trim(held_out[0], other) or (is_abroad and other.engine.market == market)
                ):
                    evidence[other.engine, other.power_hp] += other.cars
            yield from (PowerTrial(kind, estimate_power(kind.engine, evidence)) for kind in held_out)


def _may_be_same_trim(one: CarGroup, other: CarGroup) -> bool:
    """Compares trims across years and platforms. Where either names none, the drivetrain decides."""
    if one.trim and other.trim:
        return one.trim == other.trim
    pairs = zip(one.drivetrain, other.drivetrain, strict=True)
    return all(ours is None or theirs is None or ours == theirs for ours, theirs in pairs)


def _summary(tried: list[PowerTrial]) -> Figures:
    known = sum(kind.cars for kind, _ in tried)
    pairs = [(guess, kind.power_hp) for kind, guess in tried if guess for _ in range(kind.cars)]
    figures: Figures = {"cars": known, "estimated": len(pairs), "coverage_pct": _percent(len(pairs), known)}
    if not pairs:
        return figures
    errors_pct = [100 * abs(guess / stated - 1) for guess, stated in pairs]
    ranges = ((likely_range_hp(guess), stated) for guess, stated in pairs)
    counts = {
        "within_5_pct": sum(error <= 5 for error in errors_pct),
        "in_likely_range_pct": sum(least <= stated <= most for (least, most), stated in ranges),
        "wrong_side_of_160_hp_pct": sum((guess > CLIFF_HP) != (stated > CLIFF_HP) for guess, stated in pairs),
    }
    return (
        figures
        | {"median_error_pct": percentile(errors_pct, 0.5), "p90_error_pct": percentile(errors_pct, 0.9)}
        | {name: _percent(count, len(pairs)) for name, count in counts.items()}
    )


def _percent(part: int, whole: int) -> float:
    return round(100 * part / max(whole, 1), 2)
