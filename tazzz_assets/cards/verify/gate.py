"""The verdict of the shadow comparison: whether stored cards can be trusted in place of live builds."""

from fractions import Fraction
from typing import Any

from msgspec import Struct

from resources.db.connections import Connection
from resources.db.queries import fetch_rows, load_queries
from resources.settings.rollout import Surface
from tazzz_assets.cards.read.read_statistics import SAMPLE_CARS

QUERIES = load_queries(__file__)

WINDOW_HOURS = 48
REQUIRED_SHARE = Fraction(999, 1000)
# With fewer, even no mismatch at all does not show a rate under 0.1% with 95% confidence.
MIN_COMPARED = 3000
# This is short of the window, whose first and last minutes may have had no visitor.
MIN_SPAN_HOURS = 47
# Two bursts, two days apart, must not pass for two days of traffic.
MIN_ACTIVE_HOURS = 24


class FieldMismatch(Struct):
    field: str
    mismatched: int
    sample_car_ids: list[int]


class ShadowEvidence(Struct, kw_only=True):
    passed: bool
    reasons: list[str]  # Why it did not pass.
    compared: int
    mismatched: int
    matched_pct: float | None
    fallbacks: int  # Stale, missing or damaged, and so no part of the sample.
    span_hours: float  # From the first comparison to the last.
    active_hours: int  # Hours with at least one comparison.
    differences: list[FieldMismatch]


class GateVerdict(ShadowEvidence, kw_only=True):
    """The verdict over all surfaces. It passes if some were read in shadow mode, and each of those passes."""

    surfaces: dict[Surface, ShadowEvidence]
    window_hours: int = WINDOW_HOURS
    required_pct: float = float(REQUIRED_SHARE * 100)
    min_compared: int = MIN_COMPARED
    min_span_hours: int = MIN_SPAN_HOURS
    min_active_hours: int = MIN_ACTIVE_HOURS


def judge_shadow_reads(conn: Connection) -> GateVerdict:
    surfaces = {surface: ShadowEvidence(**_weigh(conn, [surface])) for surface in Surface}
    overall = _weigh(conn, list(Surface))
    if shadowed := {surface: each for surface, each in surfaces.items() if each.compared or each.fallbacks}:
        reasons = [f"{surface}: {reason}" for surface, each in shadowed.items() for reason in each.reasons]
        overall |= {"passed": not reasons, "reasons": reasons}
    return GateVerdict(**overall, surfaces=surfaces)


def _weigh(conn: Connection, surfaces: list[Surface]) -> dict[str, Any]:
    parameters = {"surfaces": list(map(str, surfaces)), "hours": WINDOW_HOURS, "sample_cars": SAMPLE_CARS}
    (sample,) = fetch_rows(conn, QUERIES["sample"], parameters)
    compared, mismatched = sample.compared, sample.mismatched
    span_hours, active_hours = sample.span_hours, sample.active_hours
    # Rounded down, so that a share just under the bar is never shown as reaching it.
    matched_pct = (compared - mismatched) * 100_000 // compared / 1000 if compared else None
    faults = {
        f"{matched_pct}% matched, under {float(REQUIRED_SHARE):.1%}": (
            compared - mismatched < compared * REQUIRED_SHARE
        ),
        f"cards compared: {compared:,}, under the minimum of {MIN_COMPARED:,}": compared < MIN_COMPARED,
        f"the sample spans {span_hours} h, under the minimum of {MIN_SPAN_HOURS}": span_hours
        < MIN_SPAN_HOURS,
        f"hours with comparisons: {active_hours}, under the minimum of {MIN_ACTIVE_HOURS}": (
            active_hours < MIN_ACTIVE_HOURS
        ),
    }
    reasons = (
        [text for text, applies in faults.items() if applies] if compared else [_no_sample(sample.fallbacks)]
    )
    return {
        "passed": not reasons,
        "reasons": reasons,
        "matched_pct": matched_pct,
        **sample._asdict(),
        "differences": [
            FieldMismatch(**row._asdict()) for row in fetch_rows(conn, QUERIES["differences"], parameters)
        ],
    }


def _no_sample(fallbacks: int) -> str:
    if fallbacks:
        return "no card read had a current stored card to compare; run `tazzz cards rebuild`"
    return f"no card was compared in the last {WINDOW_HOURS} hours; serve with CARD_PROJECTION=shadow"
