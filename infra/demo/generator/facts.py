"""A plausible car of one market, with every fact known. A platform then leaves some unsaid."""

from datetime import date
from decimal import Decimal

from infra.demo.generator.dice import TODAY, Dice
from infra.demo.generator.markets import Engine, Market, Vehicle, market_of, vehicles_of
from tazzz_assets.listings.codes import (
    BodyClass,
    Drive,
    Fuel,
    PriceKind,
    SellerKind,
    SteeringSide,
    YearBasis,
)
from tazzz_assets.listings.model import Listing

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


def fill_facts(dice: Dice, car: Listing, country: str) -> None:
    market = market_of(country)
    vehicle = dice.pick(vehicles_of(country))
    engine = dice.favourite(vehicle.engines)
    last_day = min(date(vehicle.last_year, 12, 31), date(TODAY.year, TODAY.month - 3, 1))
    first_used = date.fromordinal(
        dice.between(date(vehicle.first_year, 1, 1).toordinal(), last_day.toordinal())
    )
    age_years = (TODAY - first_used).days / 365

    car.make_original, car.model_original, car.generation = vehicle.make, vehicle.model, vehicle.generation
    car.trim = f"{_engine_name(engine, country)} {dice.favourite(vehicle.grades)}".strip()
    car.year, car.month = first_used.year, first_used.month
    car.year_basis = YearBasis.MANUFACTURE if country == "RU" else YearBasis.REGISTRATION
    car.model_year = min(car.year + dice.chance(first_used.month / 24), vehicle.last_year)
    car.mileage_km = min(round(age_years**0.9 * market.km_a_year * dice.lognormvariate(0.1, 0.4)), 450_000)
    car.owners_count = 1 + int(dice.random() * min(1 + age_years / 3.5, 6))
    car.price_kind = PriceKind.SALE
    car.price_amount = _price(dice, market, vehicle, engine, age_years, car.mileage_km)

    car.fuel, car.hybrid_kind = engine.fuel, engine.hybrid_kind
    car.hybrid_fuel = Fuel.PETROL if engine.hybrid_kind else None
    car.displacement_cc, car.battery_kwh = engine.displacement_cc, engine.battery_kwh
    car.is_turbo, car.power_hp = engine.is_turbo or None, engine.power_hp
    car.gearbox, car.drive = engine.gearbox, engine.drive

    car.body_type, car.color = market.bodies[vehicle.body], dice.favourite(market.colors)
    car.seats_count, car.doors_count = vehicle.seats_count, _DOORS.get(vehicle.body, 5)
    if country == "RU":
        # Small Hondas reach Russia second-hand from Japan.
        car.steering_side = SteeringSide.RIGHT if vehicle.make == "Honda" else SteeringSide.LEFT
    car.city = dice.favourite(market.cities)
    car.seller_kind = (
        SellerKind.PRIVATE if dice.chance(0.55 if country == "RU" else 0.07) else SellerKind.DEALER
    )
    car.vin = _vin(dice, vehicle.vin_prefix, car.model_year)
    car.options = _options(dice, market, vehicle, age_years)


def _engine_name(engine: Engine, country: str) -> str:
    if engine.badge or not engine.displacement_cc:
        return engine.badge
    turbo_mark = "T" if engine.is_turbo and engine.fuel is not Fuel.DIESEL else ""
    litres = f"{engine.displacement_cc / 1000:.1f}{turbo_mark}"
    name = f"{_KOREAN_FUELS[engine.fuel]} {litres}" if country == "KR" else litres
    return f"{name} {'四驱' if country == 'CN' else '4WD'}" if engine.drive is Drive.ALL else name


def _price(
    dice: Dice, market: Market, vehicle: Vehicle, engine: Engine, age_years: float, mileage_km: int
) -> Decimal:
    new_price = vehicle.new_price_amount * (engine.power_hp / vehicle.engines[0].power_hp) ** 0.45
    wear = 0.97 ** ((mileage_km - age_years * market.km_a_year) / 15_000)
    price = new_price * 0.95 * market.value_kept_a_year**age_years * wear * dice.uniform(0.9, 1.1)
    return Decimal(round(price / market.price_step) * market.price_step)


def _vin(dice: Dice, prefix: str, model_year: int) -> str:
    kind = "".join([dice.pick(_VIN_LETTERS) for _ in range(3)]) + str(dice.digits(2))
    serial = f"{_VIN_YEARS[(model_year - 1980) % 30]}{dice.pick(_VIN_LETTERS)}{dice.digits(6)}"
    weighted = zip(f"{prefix}{kind}0{serial}", _VIN_WEIGHTS, strict=True)
    check = "0123456789X"[sum([_VIN_VALUES[char] * weight for char, weight in weighted]) % 11]
    return f"{prefix}{kind}{check}{serial}"


def _options(dice: Dice, market: Market, vehicle: Vehicle, age_years: float) -> list[str]:
    """Dearer and newer cars have more."""
    luxury = min(vehicle.new_price_amount / market.luxury_price_amount, 0.9) * 0.96**age_years
    roll, common_share, rare_share = dice.random, 0.88 + luxury / 8, luxury**2.5
    options = [option for option in market.common_options if roll() < common_share]
    options += [option for option in market.rare_options if roll() < rare_share]
    if dice.chance(UNKNOWN_TERM_SHARE):
        options.append(dice.pick(market.unknown_options))
    return options
