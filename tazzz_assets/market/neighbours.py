"""Cars to offer beside a given one. Each list takes a fixed number of short index probes."""

from collections.abc import Mapping

from resources.queries import load_queries
from tazzz_assets.cards.selection import IS_VISIBLE, Selection
from tazzz_assets.market.ranking import select_ranked

QUERIES = {name: query.as_string() for name, query in load_queries(__file__).items()}

MAX_YEARS_APART = 3
# About a year's driving, so that a year of age and a year of wear weigh alike.
KM_PER_YEAR = 20_000
UNKNOWN_MILEAGE_KM = 50_000
BUDGET_SHARE = 0.2
MAX_SCANNED_PER_PROBE = 1000
MAX_KEPT_PER_PROBE = 150

_BUDGETS = (
    {"price": "landed_price_rub", "same_place": "true", "applies": "true"},
    # Where either car lacks a landed price, sellers' prices compare, and only within one country.
    {
        "price": "price_rub",
        "same_place": "country = anchor.country",
        "applies": "(anchor.landed_price_rub IS NULL OR landed_price_rub IS NULL)",
    },
)
_SIDES = (
    {"beyond": ">=", "within": "<=", "sign": "+", "direction": "ASC"},
    {"beyond": "<", "within": ">=", "sign": "-", "direction": "DESC"},
)
_PROBES = [QUERIES["budget_probe"].format(**budget, **side) for budget in _BUDGETS for side in _SIDES]
_SIMILAR = QUERIES["similar"].format(is_visible=IS_VISIBLE, same_model=QUERIES["same_model"])
_ANALOGS = QUERIES["analogs"].format(is_visible=IS_VISIBLE, probes="\nUNION ALL\n".join(_PROBES))


def select_similar(car_id: int, limit: int) -> Selection:
    constants = {
        "max_years": MAX_YEARS_APART,
        "km_per_year": KM_PER_YEAR,
        "unknown_mileage_km": UNKNOWN_MILEAGE_KM,
    }
    return _select(_SIMILAR, constants, car_id, limit)


def select_analogs(car_id: int, limit: int) -> Selection:
    constants = {
        "budget_share": BUDGET_SHARE,
        "max_scanned": MAX_SCANNED_PER_PROBE,
        "max_kept": MAX_KEPT_PER_PROBE,
    }
    return _select(_ANALOGS, constants, car_id, limit)


def _select(ranking: str, constants: Mapping[str, float], car_id: int, limit: int) -> Selection:
    """Writes every number but the id into the SQL. Postgres then plans it once, and not for each car."""
    sql = select_ranked(ranking, {}, limit).sql % {**constants, "limit": limit, "car_id": "%(car_id)s"}
    return Selection(sql, {"car_id": car_id}, has_fixed_plan=True)
