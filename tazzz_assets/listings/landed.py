"""A car's landed price as its row keeps it: `money` computes it and `cards` puts it into words."""

from datetime import date
from decimal import Decimal
from enum import StrEnum

from msgspec import Struct

# A car's real power is likely to be within this share of `estimated_power_hp`. It holds 96% of the
# measured errors. The rest took one engine for another, and twice as much would not help.
ESTIMATED_POWER_MARGIN = Decimal("0.05")


class Charge(StrEnum):
    """The parts of a landed price, in the order in which a card lists them."""

    CAR = "car"
    COSTS_ABROAD = "costs_abroad"
    DUTY = "duty"
    EXCISE = "excise"
    VAT = "vat"
    CLEARANCE = "clearance"
    RECYCLING = "recycling"
    LOCAL_SERVICES = "local_services"
    COMMISSION = "commission"


class AgeBand(StrEnum):
    UP_TO_3_YEARS = "up_to_3_years"
    UP_TO_5_YEARS = "up_to_5_years"
    OVER_5_YEARS = "over_5_years"


class Obstacle(StrEnum):
    """A reason why a car has no landed price."""

    NO_PRICE = "no_price"
    NO_RATE = "no_rate"
    NO_COUNTRY = "no_country"
    NO_AGE = "no_age"
    NO_DISPLACEMENT = "no_displacement"
    NO_POWER = "no_power"
    NO_TARIFFS = "no_tariffs"
    CUSTOMS_UNION = "customs_union"
    TRUCK = "truck"


class Assumption(StrEnum):
    AGE_FROM_REGISTRATION = "age_from_registration"
    AGE_FROM_MODEL_YEAR = "age_from_model_year"
    NEW_CAR = "new_car"
    MONTH_UNKNOWN = "month_unknown"
    POWER_ESTIMATED = "power_estimated"
    POWER_FROM_TABLE = "power_from_table"
    POWER_ROUNDED = "power_rounded"
    POWER_DOCUMENTED = "power_documented"
    POWER_FROM_PEAK = "power_from_peak"
    POWER_MAY_BE_CONTINUOUS = "power_may_be_continuous"
    POWER_OF_HYBRID = "power_of_hybrid"
    SMALL_ENGINE = "small_engine"
    DISPLACEMENT_NOMINAL = "displacement_nominal"
    DISPLACEMENT_ESTIMATED = "displacement_estimated"
    DISPLACEMENT_FROM_TABLE = "displacement_from_table"
    FUEL_UNKNOWN = "fuel_unknown"
    PASSENGER_CAR = "passenger_car"
    NET_PRICE = "net_price"


class Doubt(StrEnum):
    """An estimated input that lies near a fee boundary."""

    AGE = "age"
    POWER = "power"
    ENGINE = "engine"  # Engines of several sizes or kinds fit the car.


class ChangeCause(StrEnum):
    AGE = "age"
    TARIFFS = "tariffs"


class PriceChange(Struct):
    on: date
    causes: list[ChangeCause]
    total_rub: int | None  # At today's exchange rates; None where that day's tariffs are not known.


class RestrictionCause(StrEnum):
    DISPLACEMENT = "displacement"
    ELECTRIFIED = "electrified"
    PRICE = "price"
    RECENT_REGISTRATION = "recent_registration"
    UNREGISTERED = "unregistered"


class Restriction(Struct, omit_defaults=True):
    """A rule of the car's country against its export to Russia."""

    cause: RestrictionCause
    limit: int | None = None  # In cc, in `currency` or in days, by the cause.
    currency: str | None = None
    last_day: date | None = None
    is_certain: bool = True  # False where the advert leaves it open.


class Landing(Struct, kw_only=True, omit_defaults=True):
    """A car's landed price: either `obstacles`, or `charges_rub` with what they were computed from."""

    obstacles: list[Obstacle] = []
    charges_rub: dict[Charge, int] = {}
    range_rub: tuple[int, int] | None = None
    doubts: list[Doubt] = []
    assumptions: list[Assumption] = []
    age_band: AgeBand | None = None
    taxed_hp: Decimal | None = None
    motor_hp: Decimal | None = None  # The part of `taxed_hp` that a parallel hybrid's motors add.
    taxed_cc: int | None = None
    eur_rub: Decimal | None = None
    rate_date: date | None = None  # The date of the oldest rate used.
    tariffs_from: date | None = None
    tariffs_ended_on: date | None = None  # It is set only past the last known table.
    next_change: PriceChange | None = None
    restrictions: list[Restriction] = []  # A car without a landed price has them too.
