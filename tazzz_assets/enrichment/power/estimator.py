"""The rules that turn a model's cars and rated engines into one power and size, or into none."""

import math
from collections import Counter
from collections.abc import Callable, Iterable

from tazzz_assets.listings.codes import Fuel, HybridKind
from tazzz_assets.listings.landed import ESTIMATED_POWER_MARGIN
from tazzz_assets.listings.model import Engine
from tazzz_assets.vehicles.engine_facts import PLAUSIBLE_DECILITRES, EngineFacts

# Raise it when the rules change: every estimate is then made again.
METHOD_VERSION = 4
# Above this the recycling fee of an imported car grows more than a hundredfold.
CLIFF_HP = 160
# A size says less than a badge, so it must hold one power for longer.
YEARS_APART_BY_BADGE = 1
YEARS_APART_BY_SIZE = 2
MIN_CARS = 2
AGREEMENT_SHARE = 0.04
# This share of the cars may disagree, as sellers' typos do.
MAX_DISSENT_SHARE = 0.05
# Makers detune an engine for a market's taxes, so a low figure from abroad may be a high one here.
MIN_HP_FROM_ABROAD = 176
# Smaller engines come in too many strengths for their size alone to cross a border.
MIN_DECILITRES_FROM_ABROAD = 29

# For these, platforms state the engine's, the motors' or the combined power, and the fees use yet another.
_ELECTRIFIED = (Fuel.HYBRID, Fuel.ELECTRIC, Fuel.HYDROGEN)
_PLAUSIBLE_HP_PER_LITRE = (20, 260)
# Stronger engines are sold in Russia with these figures, which keep them in a lower band of road tax.
_DERATED = {("RU", 249), ("RU", 250)}

# The number of cars of one model, by engine and stated power.
Evidence = Counter[tuple[EngineFacts, int]]


def estimate_power(engine: EngineFacts, evidence: Evidence, rated: Iterable[Engine] = ()) -> int | None:
    """Returns the power on which the model's cars or the fitting `rated` engines agree, or None."""
    if engine.year is None or engine.fuel in _ELECTRIFIED:
        return None
    alike = _same_engine(engine, engine.year, evidence)
    if any(other.fuel in _ELECTRIFIED for other, _ in alike):
        return None
    at_home = _only(alike, lambda other, _: other.market == engine.market)
    rated_hp = {None if _is_electrified(each) else each.power_hp for each in rated}
    if at_home or rated_hp:
        return _agreed_power(engine, engine.year, at_home) or _undisputed_rating(rated_hp, at_home)
    if not engine.badge and (engine.decilitres or 0) < MIN_DECILITRES_FROM_ABROAD:
        return None
    abroad = _only(alike, lambda other, power_hp: (other.market, power_hp) not in _DERATED)
    agreed_hp = _agreed_power(engine, engine.year, abroad)
    return agreed_hp if agreed_hp and agreed_hp >= MIN_HP_FROM_ABROAD else None


def estimate_displacement_cc(
    engine: EngineFacts, power_hp: int | None, evidence: Evidence, rated: Iterable[Engine] = ()
) -> int | None:
    """Returns the one size in which an engine of unknown size has `power_hp`."""
    if engine.decilitres or not power_hp or not engine.year or engine.fuel in _ELECTRIFIED:
        return None
    known = [(((each.displacement_cc or 0) + 50) // 100 or None, each.power_hp) for each in rated]
    known += [(other.decilitres, hp) for other, hp in _same_engine(engine, engine.year, evidence)]
    sizes = {size for size, hp in known if size and hp and _agree(hp, power_hp)}
    decilitres = sizes.pop() if len(sizes) == 1 else 0
    return decilitres * 100 if decilitres in PLAUSIBLE_DECILITRES else None


def likely_range_hp(estimate: int) -> tuple[int, int]:
    """Returns the least and the most power that the car probably has."""
    margin_hp = math.ceil(estimate * ESTIMATED_POWER_MARGIN)
    return estimate - margin_hp, estimate + margin_hp


def _is_electrified(engine: Engine) -> bool:
    return engine.fuel in _ELECTRIFIED or engine.hybrid_kind not in (None, HybridKind.MILD)


def _only(evidence: Evidence, is_kept: Callable[[EngineFacts, int], bool]) -> Evidence:
    return Counter({key: cars for key, cars in evidence.items() if is_kept(*key)})


def _same_engine(engine: EngineFacts, year: int, evidence: Evidence) -> Evidence:
    years_apart = YEARS_APART_BY_BADGE if engine.badge else YEARS_APART_BY_SIZE

    def is_same(other: EngineFacts, power_hp: int) -> bool:
        if other.year is None or abs(other.year - year) > years_apart:
            return False
        if engine.badge:
            is_named = other.badge == engine.badge
        else:
            # A car without a trim is most likely the ordinary version.
            is_named = bool(engine.decilitres and other.decilitres and (other.tune or not engine.tune))
        return is_named and _is_plausible(other, power_hp) and not _differ(engine, other)

    return _only(evidence, is_same)


def _is_plausible(engine: EngineFacts, power_hp: int) -> bool:
    least, most = _PLAUSIBLE_HP_PER_LITRE
    return not engine.decilitres or least <= power_hp * 10 / engine.decilitres <= most


def _differ(engine: EngineFacts, other: EngineFacts) -> bool:
    pairs = (
        (engine.fuel, other.fuel),
        (engine.decilitres, other.decilitres),
        (engine.is_turbo, other.is_turbo),
        (engine.tune, other.tune),
    )
    return any(None not in pair and pair[0] != pair[1] for pair in pairs)


def _agreed_power(engine: EngineFacts, year: int, evidence: Evidence) -> int | None:
    votes: Counter[int] = Counter()
    for (_, power_hp), cars in evidence.items():
        votes[power_hp] += cars
    if not votes:
        return None
    usual_hp = max(votes, key=lambda power_hp: (votes[power_hp], power_hp))
    agreeing = _only(evidence, lambda _, power_hp: _agree(power_hp, usual_hp))
    if agreeing.total() < max(MIN_CARS, (1 - MAX_DISSENT_SHARE) * votes.total()):
        return None
    # A new generation may begin in the very next year.
    years = [other.year for other, _ in agreeing if other.year]
    if not min(years) <= year <= max(years):
        return None
    # All-wheel drive often comes with the stronger engine of a size.
    is_drive_seen = engine.drive is None or any(other.drive in (engine.drive, None) for other, _ in agreeing)
    return usual_hp if engine.badge or is_drive_seen else None


def _undisputed_rating(rated: set[int | None], at_home: Evidence) -> int | None:
    """Returns the one rated power, unless a car refutes it; even a single car may."""
    rated_hp = next(iter(rated)) if len(rated) == 1 else None
    return rated_hp if rated_hp and all(_agree(power_hp, rated_hp) for _, power_hp in at_home) else None


def _agree(power_hp: int, usual_hp: int) -> bool:
    return abs(power_hp / usual_hp - 1) <= AGREEMENT_SHARE and (power_hp > CLIFF_HP) == (usual_hp > CLIFF_HP)
