"""A car's past and condition: the insurers' record and inspection reports."""

from datetime import date

from msgspec import Struct

from tazzz_assets.listings.codes import ClaimKind


class Claim(Struct, kw_only=True, omit_defaults=True):
    """One insurance claim. Amounts are whole units of the record's currency."""

    occurred_on: date | None = None
    kind: ClaimKind | None = None
    payout_amount: int | None = None
    parts_amount: int | None = None
    labour_amount: int | None = None
    paint_amount: int | None = None


class AccidentRecord(Struct, kw_only=True, omit_defaults=True):
    """The insurers' history of a car. A count of 0 is a statement; None is silence."""

    currency: str | None = None
    damage_count: int | None = None
    damage_amount: int | None = None
    caused_damage_count: int | None = None
    caused_damage_amount: int | None = None
    total_loss_count: int | None = None
    flood_count: int | None = None
    theft_count: int | None = None
    was_rental: bool | None = None
    was_commercial: bool | None = None
    was_government: bool | None = None
    has_insurance_gaps: bool | None = None
    owner_change_dates: list[date] = []
    claims: list[Claim] = []


class Finding(Struct, omit_defaults=True):
    """One line of a report, such as (engine, oil leak at the cylinder head, none)."""

    section: str | None
    item: str
    result: str
    is_defect: bool = False


class Report(Struct, kw_only=True, omit_defaults=True):
    """An inspection. `comment` is free text; findings use the report's fixed terms."""

    inspected_on: date | None = None
    mileage_km: int | None = None
    has_accident: bool | None = None
    has_minor_repair: bool | None = None
    has_flood_damage: bool | None = None
    findings: list[Finding] = []
    photos: list[str] = []
    comment: str | None = None
