"""The stable English codes that the tables, the filters and the cards share."""

from enum import StrEnum


class Status(StrEnum):
    ACTIVE = "active"
    SOLD = "sold"
    REMOVED = "removed"
    DRAFT = "draft"  # A visitor's listing that is not published. Only its owner may see it.


class PriceKind(StrEnum):
    SALE = "sale"
    LEASE = "lease"  # Also a rental taken over from its holder.
    PLACEHOLDER = "placeholder"
    ON_REQUEST = "on_request"


class YearBasis(StrEnum):
    REGISTRATION = "registration"
    MANUFACTURE = "manufacture"


class Fuel(StrEnum):
    PETROL = "petrol"
    DIESEL = "diesel"
    HYBRID = "hybrid"
    ELECTRIC = "electric"
    LPG = "lpg"
    PETROL_LPG = "petrol_lpg"
    CNG = "cng"
    HYDROGEN = "hydrogen"


class HybridKind(StrEnum):
    MILD = "mild"
    FULL = "full"
    PLUG_IN = "plug_in"
    RANGE_EXTENDER = "range_extender"


class Gearbox(StrEnum):
    MANUAL = "manual"
    AUTOMATIC = "automatic"
    ROBOT = "robot"  # Automated manual or dual clutch.
    CVT = "cvt"
    SINGLE_SPEED = "single_speed"


class Drive(StrEnum):
    FRONT = "front"
    REAR = "rear"
    ALL = "all"


class SteeringSide(StrEnum):
    LEFT = "left"
    RIGHT = "right"


class SellerKind(StrEnum):
    DEALER = "dealer"
    PRIVATE = "private"


class BodyClass(StrEnum):
    SEDAN = "sedan"
    HATCHBACK = "hatchback"
    LIFTBACK = "liftback"
    WAGON = "wagon"
    SUV = "suv"
    COUPE = "coupe"
    CONVERTIBLE = "convertible"
    MINIVAN = "minivan"
    VAN = "van"
    PICKUP = "pickup"
    TRUCK = "truck"


class SizeClass(StrEnum):
    """The European segments by length, from a city car to a limousine. They apply to every body."""

    A = "A"
    B = "B"
    C = "C"
    D = "D"
    E = "E"
    F = "F"


class CustomsAge(StrEnum):
    """The age bands of the duty, in years. The anniversary itself is in the younger one."""

    UNDER_3 = "under_3"
    FROM_3_TO_5 = "3_to_5"
    OVER_5 = "over_5"


class RecordKind(StrEnum):
    """The sort of source record that a listing was read from."""

    SEARCH = "search"
    EXPORT = "export"  # A row of a table, processed by someone else.
    DETAIL = "detail"
    # Attachments say more about a car, but do not make one.
    INSPECTION = "inspection"
    ACCIDENT_RECORD = "accident_record"
    DIAGNOSIS = "diagnosis"


class ClaimKind(StrEnum):
    OWN_INSURER = "own_insurer"  # Damage to this car, paid by its own insurer.
    OTHER_INSURER = "other_insurer"  # Damage to this car, paid by the other party's.
    CAUSED = "caused"  # Damage that this car did to another.
