"""Giving a car the exact power and displacement of its spec sheet."""

from typing import NamedTuple

from tazzz_assets.listings.codes import Fuel, HybridKind


class Figures(NamedTuple):
    fuel: Fuel | None = None
    hybrid_kind: HybridKind | None = None
    hybrid_fuel: Fuel | None = None
    power_hp: int | None = None
    power_kw: float | None = None
    displacement_cc: int | None = None


def is_driven_by_motor(fuel: Fuel | None, hybrid_kind: HybridKind | None) -> bool:
    return hybrid_kind is HybridKind.RANGE_EXTENDER or fuel in (Fuel.ELECTRIC, Fuel.HYDROGEN)
