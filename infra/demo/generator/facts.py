"""The facts of a plausible car of one market. A platform's profile then leaves some of them out."""

from datetime import date
from decimal import Decimal
from hashlib import blake2b

from infra.demo.generator.markets import Market, MarketEngine, MarketVehicle, market_of, vehicles_of
from infra.demo.generator.randomness import TODAY, CarRandom
from tazzz_assets.listings.codes import (
    BodyClass,
    Drive,
    Fuel,
    PriceKind,
    SellerKind,
    SteeringSide,
    YearBasis,
)
from tazzz_assets.listings.model import CarFacts, Listing

UNKNOWN_TERM_SHARE = 0.01

_DOORS = {BodyClass.SEDAN: 4, BodyClass.PICKUP: 4, BodyClass.VAN: 4} | dict.fromkeys(
    (BodyClass.COUPE, BodyClass.CONVERTIBLE, BodyClass.TRUCK), 2
)
_KOREAN_FUELS = {Fuel.PETROL: "가솔린", Fuel.DIESEL: "디젤", Fuel.HYBRID: "하이브리드", Fuel.LPG: "LPG"}
_VIN_LETTERS = "ABCDEFGHJKLMNPRSTUVWXYZ"
_VIN_VALUES = dict(
    zip(_VIN_LETTERS + "0123456789", map(int, "123456781234579234567890123456789"), strict=True)
)
_VIN_WEIGHTS = (8, 7, 6, 5, 4, 3, 2, 10, 0, 9, 8, 7, 6, 5, 4, 3, 2)
_VIN_YEARS = "ABCDEFGHJKLMNPRSTVWXY123456789"  # From 1980, over and over.

_FIRST_SHEET_ID = 990_000_000_000  # Far above DongCheDi's own.
_SHEET_ID_COUNT = 10**9
# The tables name 4,400 trims, a fifth of production's 23,588. So each comes in editions, by its month.
_EDITION_OF_MONTH = (0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 6)


def fill_facts(rng: CarRandom, car: Listing, country: str) -> None:
    market = market_of(country)
    vehicle = rng.pick(vehicles_of(country))
    engine = rng.pick_skewed(vehicle.engines)
    last_day = min(date(vehicle.last_year, 12, 31), date(TODAY.year, TODAY.month - 3, 1))
    first_used = date.fromordinal(
        rng.between(date(vehicle.first_year, 1, 1).toordinal(), last_day.toordinal())
    )
    age_years = (TODAY - first_used).days / 365

    car.make_original, car.model_original, car.generation = vehicle.make, vehicle.model, vehicle.generation
    car.trim = f"{_engine_name(engine, country)} {rng.pick_skewed(vehicle.grades)}".strip()
    car.year, car.month = first_used.year, first_used.month
    car.year_basis = YearBasis.MANUFACTURE if country == "RU" else YearBasis.REGISTRATION
    car.model_year = min(car.year + rng.chance(first_used.month / 24), vehicle.last_year)
    car.mileage_km = min(round(age_years**0.9 * market.km_a_year * rng.lognormvariate(0.1, 0.4)), 450_000)
    car.owners_count = 1 + int(rng.random() * min(1 + age_years / 3.5, 6))
    car.price_kind = PriceKind.SALE
    car.price_amount = _price(rng, market, vehicle, engine, age_years, car.mileage_km)

    car.fuel, car.hybrid_kind = engine.fuel, engine.hybrid_kind
    car.hybrid_fuel = Fuel.PETROL if engine.hybrid_kind else None
    car.displacement_cc, car.battery_kwh = engine.displacement_cc, engine.battery_kwh
    car.is_turbo, car.power_hp = engine.is_turbo or None, engine.power_hp
    car.gearbox, car.drive = engine.gearbox, engine.drive

    car.body_type, car.color = market.bodies[vehicle.body], rng.pick_skewed(market.colors)
    car.seats_count, car.doors_count = vehicle.seats_count, _DOORS.get(vehicle.body, 5)
    if country == "RU":
        # Small Hondas reach Russia second-hand from Japan.
        car.steering_side = SteeringSide.RIGHT if vehicle.make == "Honda" else SteeringSide.LEFT
    car.city = rng.pick_skewed(market.cities)
    car.seller_kind = (
        SellerKind.PRIVATE if rng.chance(0.55 if country == "RU" else 0.07) else SellerKind.DEALER
    )
    car.vin = _vin(rng, vehicle.vin_prefix, car.model_year)
    car.options = _options(rng, market, vehicle, age_years)


def _engine_name(engine: MarketEngine, country: str) -> str:
    if engine.badge or not engine.displacement_cc:
        return engine.badge
    turbo_suffix = "T" if engine.is_turbo and engine.fuel is not Fuel.DIESEL else ""
    litres = f"{engine.displacement_cc / 1000:.1f}{turbo_suffix}"
    name = f"{_KOREAN_FUELS[engine.fuel]} {litres}" if country == "KR" else litres
    return f"{name} {'四驱' if country == 'CN' else '4WD'}" if engine.drive is Drive.ALL else name


def _price(
    rng: CarRandom,
    market: Market,
    vehicle: MarketVehicle,
    engine: MarketEngine,
    age_years: float,
    mileage_km: int,
) -> Decimal:
    new_price = vehicle.new_price_amount * (engine.power_hp / vehicle.engines[0].power_hp) ** 0.45
    wear = 0.97 ** ((mileage_km - age_years * market.km_a_year) / 15_000)
    price = new_price * 0.95 * market.value_kept_a_year**age_years * wear * rng.uniform(0.9, 1.1)
    return Decimal(round(price / market.price_step) * market.price_step)


def _vin(rng: CarRandom, prefix: str, model_year: int) -> str:
    kind = "".join([rng.pick(_VIN_LETTERS) for _ in range(3)]) + str(rng.digits(2))
    serial = f"{_VIN_YEARS[(model_year - 1980) % 30]}{rng.pick(_VIN_LETTERS)}{rng.digits(6)}"
    weighted = zip(f"{prefix}{kind}0{serial}", _VIN_WEIGHTS, strict=True)
    check = "0123456789X"[sum([_VIN_VALUES[char] * weight for char, weight in weighted]) % 11]
    return f"{prefix}{kind}{check}{serial}"


def _options(rng: CarRandom, market: Market, vehicle: MarketVehicle, age_years: float) -> list[str]:
    """Picks the options. Dearer and newer cars have more."""
    luxury = min(vehicle.new_price_amount / market.luxury_price_amount, 0.9) * 0.96**age_years
    draw, common_share, rare_share = rng.random, 0.88 + luxury / 8, luxury**2.5
    options = [option for option in market.common_options if draw() < common_share]
    options += [option for option in market.rare_options if draw() < rare_share]
    if rng.chance(UNKNOWN_TERM_SHARE):
        options.append(rng.pick(market.unknown_options))
    return options


def config_car_id(car: CarFacts) -> int:
    """Returns the id of a trim's spec sheet, which is the same for every seed and platform."""
    edition = _EDITION_OF_MONTH[(car.month or 1) - 1]
    trim = f"{car.make_original}|{car.model_original}|{car.model_year}|{car.trim}|{edition}"
    return _FIRST_SHEET_ID + int.from_bytes(blake2b(trim.encode(), digest_size=8).digest()) % _SHEET_ID_COUNT
