"""The cars of the same model that are nearest to a given one, by a fixed number of short index probes."""

from resources.db.queries import load_queries
from tazzz_assets.audience.market.ranking import select_ranked
from tazzz_assets.cards.read.selection import IS_VISIBLE, Selection

QUERIES = {name: query.as_string() for name, query in load_queries(__file__).items()}

MAX_YEARS_APART = 3
# About a year's driving, so that a year of age and a year of wear weigh alike.
KM_PER_YEAR = 20_000
UNKNOWN_MILEAGE_KM = 50_000

_SIMILAR = QUERIES["similar"].format(is_visible=IS_VISIBLE, same_model=QUERIES["same_model"])
_CONSTANTS = {
    "max_years": MAX_YEARS_APART,
    "km_per_year": KM_PER_YEAR,
    "unknown_mileage_km": UNKNOWN_MILEAGE_KM,
}


def select_similar(car_id: int, limit: int) -> Selection:
    # With every number but the id in its text, Postgres plans it once and not for each car.
    sql = select_ranked(_SIMILAR, {}, limit).sql % {**_CONSTANTS, "limit": limit, "car_id": "%(car_id)s"}
    return Selection(sql, {"car_id": car_id}, has_fixed_plan=True)
