"""Differences between measurements, and the advice that they support."""

from collections.abc import Mapping
from pathlib import Path
from statistics import median
from typing import Literal

import msgspec
from msgspec import Struct

from infra.host.plans.measuring import Measurement, Save
from resources.errors import UsageError

# Beyond noise: the middle halves of the runs do not overlap, and the medians differ by both of these.
MIN_RATIO = 1.2
MIN_DIFFERENCE_MS = 0.2


class Difference(Struct, frozen=True):
    query: str
    before_ms: float
    after_ms: float
    verdict: Literal["faster", "slower", "same"]
    has_new_plan: bool
    before_first_run_ms: float
    after_first_run_ms: float
    lost_steps: list[str]
    new_steps: list[str]


def read_save(path: Path) -> Save:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Save)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise UsageError(f"{path} is not a save of `host plans`: {error}.") from None


def median_ms(measurement: Measurement) -> float:
    return round(median(measurement.runs_ms), 3)


def compare(before: Mapping[str, Measurement], after: Mapping[str, Measurement]) -> list[Difference]:
    return [
        Difference(
            name,
            median_ms(old),
            median_ms(new),
            "faster" if _is_faster(new, old) else "slower" if _is_faster(old, new) else "same",
            old.steps != new.steps,
            old.first_run_ms,
            new.first_run_ms,
            _steps_only_in(old, new),
            _steps_only_in(new, old),
        )
        for name, old in before.items()
        if (new := after.get(name))
    ]


def other_changes(before: Save, after: Save) -> list[str]:
    """What else may explain a difference."""
    old, new = ({"cars": f"{save.cars:,}"} | save.settings for save in (before, after))
    changes = [f"{name}: {old[name]} -> {new.get(name)}" for name in old if old[name] != new.get(name)]
    return changes + ["the saves asked for different cars"] * (before.values != after.values)


def best_cost(save: Save) -> float | None:
    """A cost acts only through a plan, so a difference under the same plan is noise, however large."""
    gains_ms = {}
    for cost, trial in save.trials.items():
        replanned = [each for each in compare(save.queries, trial) if each.has_new_plan]
        faster = [each for each in replanned if each.verdict == "faster"]
        if faster and all(each.verdict != "slower" for each in replanned):
            gains_ms[cost] = sum(each.before_ms - each.after_ms for each in faster)
    return max(gains_ms, key=gains_ms.__getitem__, default=None)


def advise(save: Save) -> str:
    own_cost = save.settings.get("random_page_cost")
    if (cost := best_cost(save)) is None:
        return f"Keep random_page_cost at {own_cost}: no value tried gave a gain beyond noise without a loss."
    return (
        f"random_page_cost = {cost:g} gave faster plans than {own_cost}, and none slower, with warm caches. "
        f"To take it: ALTER SYSTEM SET random_page_cost = {cost:g}; SELECT pg_reload_conf();"
    )


def _is_faster(one: Measurement, other: Measurement) -> bool:
    upper_quartile = sorted(one.runs_ms)[len(one.runs_ms) * 3 // 4]
    lower_quartile = sorted(other.runs_ms)[len(other.runs_ms) // 4]
    least_slower_ms = max(median_ms(one) * MIN_RATIO, median_ms(one) + MIN_DIFFERENCE_MS)
    return upper_quartile < lower_quartile and median_ms(other) >= least_slower_ms


def _steps_only_in(one: Measurement, other: Measurement) -> list[str]:
    return sorted(set(map(str.strip, one.steps)) - set(map(str.strip, other.steps)))
