"""Each country's used-car market: its models, words and sellers' prose, read from `data/` on first use."""

import re
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

import msgspec

from infra.demo.generator.randomness import CarRandom
from tazzz_assets.enrichment.glossary.vocabulary import read_rows
from tazzz_assets.listings.codes import BodyClass, Drive, Fuel, Gearbox, HybridKind, SellerKind
from tazzz_assets.listings.model import Listing

DATA = Path(__file__).with_name("data")

_OWN_GRADES = ("Tesla", "Li Auto", "Zeekr")  # Named alike in every market.

_ALTERNATIVES = re.compile(r"\[([^]]*)]")
_BREAKS = ("\n", " ", " ", "\n\n")


class Market(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A market's prices and words, in its own language. Colours, cities and grades go from common to rare."""

    price_unit: int  # The unit of the prices in models.tsv, in the market's currency.
    price_step: int  # Sellers round to this, so prices tie.
    luxury_price_amount: int  # A new car at this price has nearly every option.
    value_kept_a_year: float
    km_a_year: int
    bodies: dict[BodyClass, str]
    colors: list[str]
    cities: list[str]
    common_options: list[str]
    rare_options: list[str]
    unknown_options: list[str]  # The glossary lacks these on purpose.
    grades: list[str] = []  # It is set where most makes use the same ones.
    fuels_not_sold: list[Fuel] = []


class MarketEngine(NamedTuple):
    badge: str
    displacement_cc: int | None
    is_turbo: bool
    battery_kwh: float | None
    power_hp: int
    fuel: Fuel
    hybrid_kind: HybridKind | None
    gearbox: Gearbox
    drive: Drive


class MarketVehicle(NamedTuple):
    """One generation of a model, as one market names and prices it."""

    make: str
    model: str
    generation: str | None
    vin_prefix: str
    body: BodyClass
    seats_count: int
    first_year: int
    last_year: int
    new_price_amount: int  # The price with the first engine.
    engines: list[MarketEngine]
    grades: list[str]


@cache
def market_of(country: str) -> Market:
    return msgspec.toml.decode((DATA / f"{country.lower()}.toml").read_bytes(), type=Market)


@cache
def vehicles_of(country: str) -> list[MarketVehicle]:
    """Returns the market's models, each repeated by its popularity, so that an even pick is weighted."""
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
        vehicle = MarketVehicle(
            make=_local_name(country, *make_names),
            model=_local_name(country, *names),
            generation=None if generation == "-" else generation,
            vin_prefix=vin_prefix,
            body=BodyClass(body),
            seats_count=int(seats),
            first_year=first_year,
            last_year=last_year,
            new_price_amount=int(price) * market.price_unit,
            engines=[engine for engine in all_engines if engine.fuel not in market.fuels_not_sold],
            grades=market.grades if market.grades and make not in _OWN_GRADES else own_grades.split(", "),
        )
        vehicles += [vehicle] * int(popularity)
    return vehicles


def _local_name(country: str, latin: str, korean: str, chinese: str) -> str:
    name = {"KR": korean, "CN": chinese}.get(country, latin)
    return latin if name == "-" else name


def _engine(text: str) -> MarketEngine:
    *badge, size, power_hp, fuel, gearbox, drive = text.split()
    is_electric, is_hybrid = fuel == Fuel.ELECTRIC, fuel in list(HybridKind)
    return MarketEngine(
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
    """Returns each make and model in Latin letters, by the market's own names for them."""
    makes = {
        cells[0]: _local_name(country, *cells[:3])
        for _, cells in read_rows(DATA / "makes.tsv", 5, optional=1)
    }
    models = (cells[:4] for _, cells in read_rows(DATA / "models.tsv", 10))
    return {(makes[make], _local_name(country, *names)): (make, names[0]) for make, *names in models}


def description(rng: CarRandom, car: Listing, country: str) -> str:
    """Returns a seller's description.

    No topic comes twice, so it neither contradicts itself nor compresses better than real prose.
    """
    opening, *topics = _topics(country, car.seller_kind or SellerKind.DEALER, car.fuel is not Fuel.ELECTRIC)
    talkativeness = rng.uniform(0.35, 1)
    sentences = [rng.pick(opening), *(rng.pick(topic) for topic in topics if rng.chance(talkativeness))]
    text = "".join([sentence + rng.pick(_BREAKS) for sentence in sentences]).rstrip()
    return text.format(name=f"{car.make_original} {car.model_original}", year=car.year, km=car.mileage_km)


def remark(rng: CarRandom, country: str) -> str:
    """Returns one sentence that names no car."""
    return rng.pick(rng.pick(_topics(country, SellerKind.DEALER, False)[2:]))


@cache
def _topics(country: str, seller: SellerKind, has_engine: bool) -> list[list[str]]:
    """Returns the wordings of each topic in `data/<country>.txt` that this seller would raise.

    A line is one topic: who raises it (`*` anyone, `dealer`, `private`, or `engine` for a car that has one),
    then a sentence in which `[a|b]` are alternatives.
    """
    speakers = {"*", seller.value, *(["engine"] if has_engine else [])}
    lines = (DATA / f"{country.lower()}.txt").read_text(encoding="utf-8").splitlines()
    tagged = (line.partition(" ") for line in lines)
    return [_wordings(sentence) for speaker, _, sentence in tagged if speaker in speakers]


def _wordings(sentence: str) -> list[str]:
    return ["".join(parts) for parts in product(*(part.split("|") for part in _ALTERNATIVES.split(sentence)))]
