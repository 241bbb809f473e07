"""Translates a visitor's filter into a platform's terms, which may match more cars but never fewer."""

import math
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from resources.db.connections import Connection
from tazzz_assets.catalog.filters import RANGES
from tazzz_assets.catalog.query import CarFilter, with_understood
from tazzz_assets.listings.codes import Fuel
from tazzz_assets.money.rates import MAX_RATE_DRIFT, rates_in_force
from tazzz_assets.platforms.adapter import SearchTerms
from tazzz_assets.platforms.registry import REGISTRY
from tazzz_assets.search.fetching.state import protocol_of
from tazzz_assets.vehicles.engine_facts import market_of
from tazzz_assets.vehicles.matching import canonical_make, canonical_model
from tazzz_assets.vehicles.model import ANY_MARKET, name_key
from tazzz_assets.vehicles.store import follow_table
from tazzz_assets.vehicles.table import VehicleTable, table_in_force

# Each set costs a page. Past this, the fuel, then the model, then the make is left to the local filter.
MAX_TERM_SETS = 6
# A stored ruble price may have drifted, and the day's rate may change during a search.
PRICE_MARGIN = 2 * MAX_RATE_DRIFT


class _Name(NamedTuple):
    make: str | None = None
    model: str | None = None


def search_terms(conn: Connection, platform: str, wanted: CarFilter) -> list[SearchTerms]:
    """Returns the sets of terms to page through. Sets that would send the same request come once.

    The filters that were read from `q` count like the others. Its text is never sent.
    """
    follow_table(conn)
    wanted = with_understood(wanted)
    if wanted.platform and platform not in wanted.platform:
        return []
    if any(_is_empty(*each.read_bounds(wanted)) for each in RANGES.values()):
        return []
    price_min, price_max = _price_bounds(conn, REGISTRY.get(platform).currency, wanted)
    names = _names(wanted, platform)
    fuels: list[Fuel | None] = list(dict.fromkeys(wanted.fuel))
    if not 0 < len(names) * len(fuels) <= MAX_TERM_SETS:
        fuels = [None]
    term_sets = [
        replace(
            _terms_of(name),
            fuel=fuel,
            year_min=wanted.year_min,
            year_max=wanted.year_max,
            mileage_min_km=wanted.mileage_km_min,
            mileage_max_km=wanted.mileage_km_max,
            power_min_hp=wanted.power_hp_min,
            power_max_hp=wanted.power_hp_max,
            price_min=price_min,
            price_max=price_max,
        )
        for name, fuel in product(names, fuels)
    ]
    protocol = protocol_of(platform)
    return list({repr(protocol.search_request(each, 1)): each for each in term_sets}.values())


def _is_empty(low: int | None, high: int | None) -> bool:
    return low is not None and high is not None and low > high


def _price_bounds(conn: Connection, currency: str, wanted: CarFilter) -> tuple[int | None, int | None]:
    # The landed price is never below the seller's, so only its upper bound says anything of that.
    ceilings = [each for each in (wanted.price_rub_max, wanted.landed_price_rub_max) if each is not None]
    low, high = wanted.price_rub_min, min(ceilings, default=None)
    if currency == "RUB" or (low, high) == (None, None):
        return low, high
    if (rate := rates_in_force(conn).exchange.get(currency)) is None:
        return None, None
    return (
        None if low is None else math.floor(Decimal(low) / rate.rub_per_unit * (1 - PRICE_MARGIN)),
        None if high is None else math.ceil(Decimal(high) / rate.rub_per_unit * (1 + PRICE_MARGIN)),
    )


def _names(wanted: CarFilter, platform: str) -> list[_Name]:
    """Returns the makes and models to ask for. A part with an unknown name is left out."""
    makes = list(dict.fromkeys(map(canonical_make, wanted.make)))
    if None in makes:
        return [_Name()]
    owners = [_models_named(text, makes) for text in wanted.model]
    by_model = list(dict.fromkeys(name for names in owners for name in names)) if all(owners) else []
    by_model = _sold_on(platform, by_model)
    by_make = [_Name(make) for make in makes or dict.fromkeys(name.make for name in by_model)]
    return next((names for names in (by_model, by_make) if 0 < len(names) <= MAX_TERM_SETS), [_Name()])


def _terms_of(name: _Name) -> SearchTerms:
    return SearchTerms(
        make=name.make,
        model=name.model,
        make_spellings=_other_spellings(table_in_force()).get(name.make or "", ()),
        model_spellings=_model_spellings(*name),
    )


def _sold_on(platform: str, names: list[_Name]) -> list[_Name]:
    """Leaves out the names that a family has only in other markets, as Azera is a Grandeur abroad.

    The platform has no code for such a name, so asking for it would page through the whole make.
    """
    protocol, market = protocol_of(platform), market_of(REGISTRY.get(platform).country)

    def has_code(name: _Name) -> bool:
        of_model, of_make = (protocol.search_request(_terms_of(each), 1) for each in (name, _Name(name.make)))
        return repr(of_model) != repr(of_make)

    models = {name: model for name in names if (model := table_in_force().model_named(*name))}
    sold = {
        name
        for name, model in models.items()
        if has_code(name) or any(not row.markets.isdisjoint((market, ANY_MARKET)) for row in model.engines)
    }
    families = {models[name].family for name in sold}
    return [name for name, model in models.items() if name in sold or model.family not in families]


def _models_named(text: str, makes: list[str | None]) -> list[_Name]:
    """Returns every make's model of that name, with its family, as the local filter reads it."""
    table = table_in_force()
    meant = {text.lower(), (canonical_model(text) or text).lower()}
    models = [each.model for name in sorted(meant) for each in table.models.get(name_key(name), ())]
    families = (table.families[model.family] for model in models if model.name.lower() in meant)
    named = [_Name(member.make, member.name) for family in families for member in family]
    return [name for name in named if not makes or name.make in makes]


def _model_spellings(make: str | None, model: str | None) -> tuple[str, ...]:
    """Returns a model's other spellings, without those of another make's model of the same name."""
    if not make or not model:
        return ()
    own = table_in_force().makes[name_key(make)].spellings
    spelt = ((text, own.get(name_key(text))) for text in _other_spellings(table_in_force()).get(model, ()))
    return tuple(text for text, known in spelt if known and known.model.name == model)


@lru_cache(maxsize=1)
def _other_spellings(table: VehicleTable) -> dict[str, tuple[str, ...]]:
    by_name: dict[str, tuple[str, ...]] = {}
    for spelling, name in dict.fromkeys(table.aliases):
        if spelling != name:
            by_name[name] = (*by_name.get(name, ()), spelling)
    return by_name
