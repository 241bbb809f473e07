"""What each country's used-car market offers. The files in `data/` are read on first use."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from tazzz_assets.enrichment.glossary.tsv import read_rows
from tazzz_assets.listings.codes import BodyClass, Drive, Fuel, Gearbox, HybridKind

DATA = Path(__file__).with_name("data")


class Market(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Words are in the market's language. Colours, cities and grades run from common to rare."""

    price_unit: int  # Of the prices in models.tsv, in the market's currency.
    price_step: int  # Sellers round to this, so prices tie.
    luxury_price_amount: int  # A new car at this price has nearly every option.
    value_kept_a_year: float
    km_a_year: int
    bodies: dict[BodyClass, str]
    colors: list[str]
    cities: list[str]
    common_options: list[str]
    rare_options: list[str]
    unknown_options: list[str]  # Not in the glossary, on purpose.
    grades: list[str] = []  # Where most makes use the same ones.


class Engine(NamedTuple):
    badge: str
    displacement_cc: int | None
    is_turbo: bool
    battery_kwh: float | None
    power_hp: int
    fuel: Fuel
    hybrid_kind: HybridKind | None
    gearbox: Gearbox
    drive: Drive


class Vehicle(NamedTuple):
    """One generation of a model, as one market names and prices it."""

    make: str
    model: str
    generation: str | None
    vin_prefix: str
    body: BodyClass
    seats_count: int
    first_year: int
    last_year: int
    new_price_amount: int  # With the first engine.
    engines: list[Engine]
    grades: list[str]


_OWN_GRADES = ("Tesla", "Li Auto", "Zeekr")  # Named alike in every market.
_FUELS_NOT_SOLD = {"KR": (), "CN": (Fuel.DIESEL, Fuel.LPG), "DE": (Fuel.LPG,), "RU": (Fuel.LPG,)}


@cache
def market_of(country: str) -> Market:
    return msgspec.toml.decode((DATA / f"{country.lower()}.toml").read_bytes(), type=Market)


@cache
def vehicles_of(country: str) -> list[Vehicle]:
    """Each is repeated by its popularity, so that an even pick is a weighted one."""
    market = market_of(country)
    makes = {cells[0]: cells for _, cells in read_rows(DATA / "makes.tsv", 5, optional=1)}
    vehicles = []
    for _, (make, *names, generation, body, seats, years, offers, engines) in read_rows(
        DATA / "models.tsv", 10
    ):
        offer = next((offer for offer in offers.split(", ") if offer.startswith(country)), None)
        if offer is None:
            continue
        _, popularity, price = offer.split()
        *make_names, vin_prefix, grades, korean_grades = makes[make]
        first_year, last_year = map(int, years.split("-"))
        all_engines = map(_engine, engines.split("; "))
        own_grades = korean_grades if country == "KR" and korean_grades else grades
        vehicle = Vehicle(
            make=_local_name(country, *make_names),
            model=_local_name(country, *names),
            generation=None if generation == "-" else generation,
            vin_prefix=vin_prefix,
            body=BodyClass(body),
            seats_count=int(seats),
            first_year=first_year,
            last_year=last_year,
            new_price_amount=int(price) * market.price_unit,
            engines=[engine for engine in all_engines if engine.fuel not in _FUELS_NOT_SOLD[country]],
            grades=market.grades if market.grades and make not in _OWN_GRADES else own_grades.split(", "),
        )
        vehicles += [vehicle] * int(popularity)
    return vehicles


def _local_name(country: str, latin: str, korean: str, chinese: str) -> str:
    name = {"KR": korean, "CN": chinese}.get(country, latin)
    return latin if name == "-" else name


def _engine(text: str) -> Engine:
    *badge, size, power_hp, fuel, gearbox, drive = text.split()
    is_electric, is_hybrid = fuel == Fuel.ELECTRIC, fuel in list(HybridKind)
    return Engine(
        badge=" ".join(badge),
        displacement_cc=None if is_electric else int(size.removesuffix("T")),
        is_turbo=size.endswith("T"),
        battery_kwh=float(size.removesuffix("kWh")) if is_electric else None,
        power_hp=int(power_hp),
        fuel=Fuel.HYBRID if is_hybrid else Fuel(fuel),
        hybrid_kind=HybridKind(fuel) if is_hybrid else None,
        gearbox=Gearbox(gearbox),
        drive=Drive(drive),
    )


@cache
def latin_names(country: str) -> dict[tuple[str | None, str | None], tuple[str, str]]:
    """A make and a model in Latin letters, by the market's own names for them."""
    makes = {
        cells[0]: _local_name(country, *cells[:3])
        for _, cells in read_rows(DATA / "makes.tsv", 5, optional=1)
    }
    models = (cells[:4] for _, cells in read_rows(DATA / "models.tsv", 10))
    return {(makes[make], _local_name(country, *names)): (make, names[0]) for make, *names in models}
