"""The schemas of Encar's replies, as far as they are read. A record that does not fit is rejected."""

from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct, field

from tazzz_assets.listings.errors import BadListing

Schema = TypeVar("Schema")

Id = Annotated[int, Meta(gt=0, lt=10**12)]
Count = Annotated[int, Meta(ge=0, lt=10_000)]
Kilometres = Annotated[int, Meta(ge=0, lt=10**8)]
CubicCentimetres = Annotated[int, Meta(ge=0, lt=100_000)]
Man = Annotated[int, Meta(ge=0, lt=10**7)]
Won = Annotated[int, Meta(ge=0, lt=10**12)]
Label = Annotated[str, Meta(max_length=300)]


def convert_record(record: Any, schema: type[Schema]) -> Schema:
    try:
        # The conversion is lax: one search gives 202502.0 and "2025" where another gives integers.
        return msgspec.convert(record, schema, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise BadListing(f"not a valid Encar record: {error}") from error


class RowPhoto(Struct):
    location: Label | None = None


class SearchRow(Struct, rename="pascal"):
    id: Id
    manufacturer: Label
    model: Label
    badge: Label | None = None
    badge_detail: Label | None = None
    photo: Label | None = None
    photos: list[RowPhoto] | None = None
    service_copy_car: Label | None = None
    sales_status: Label | None = None
    separation: list[Label] | None = None
    year: int | None = None
    form_year: int | Label | None = None
    mileage: Kilometres | None = None
    price: Man | None = None
    sell_type: Label | None = None
    lease_type: Label | None = None
    month_lease_price: Man | None = None
    month_lease_rest: Count | None = None
    fuel_type: Label | None = None
    ev_type: Label | None = None
    transmission: Label | None = None
    color: Label | None = None
    office_city_state: Label | None = None


class Manage(Struct, rename="camel"):
    dummy: bool | None = None
    dummy_vehicle_id: Id | None = None


class Category(Struct, rename="camel"):
    manufacturer_name: Label
    model_name: Label
    grade_name: Label | None = None
    grade_detail_name: Label | None = None
    year_month: int | None = None
    form_year: int | Label | None = None


class LeaseTerms(Struct, rename="camel"):
    monthly_fee: Man | None = None
    residual_month: Count | None = None


class Advertisement(Struct, rename="camel"):
    price: Man | None = None
    status: Label | None = None
    sales_status: Label | None = None
    advertisement_type: Label | None = None
    lease_rent_info: LeaseTerms | None = None


class Contact(Struct, rename="camel"):
    user_type: Label | None = None
    address: Label | None = None


class VehicleSpec(Struct, rename="camel"):
    mileage: Kilometres | None = None
    displacement: CubicCentimetres | None = None
    transmission_name: Label | None = None
    fuel_name: Label | None = None
    color_name: Label | None = None
    seat_count: Count | None = None
    body_name: Label | None = None


class Image(Struct):
    path: Label | None = None
    code: Label | None = None


class Options(Struct):
    standard: list[Label] | None = None


class Contents(Struct):
    text: str | None = None


class Detail(Struct, rename="camel"):
    vehicle_id: Id
    category: Category
    advertisement: Advertisement
    spec: VehicleSpec | None = None
    manage: Manage | None = None
    contact: Contact | None = None
    options: Options | None = None
    contents: Contents | None = None
    photos: list[Image] | None = None
    vin: Label | None = None


class Term(Struct):
    title: Label | None = None


class InspectionCheck(Struct, rename="camel"):
    """A unit, a group of checks or one check. A check without a status does not apply to the car."""

    type: Term
    status_type: Term | None = None
    children: "list[InspectionCheck] | None" = None


class Panel(Struct, rename="camel"):
    type: Term
    status_types: list[Term] | None = None
    attributes: list[Label] | None = None


class InspectionForm(Struct, rename="camel"):
    vin: Label | None = None
    mileage: Kilometres | None = None
    motor_type: Label | None = None
    issue_date: Label | None = None
    waterlog: bool | None = None
    tuning: bool | None = None
    comments: str | None = None
    board_state_type: Term | None = None
    car_state_type: Term | None = None
    serious_types: list[Term] | None = None
    usage_change_types: list[Term] | None = None
    recall_full_fill_types: list[Term] | None = None


class InspectionSummary(Struct, rename="camel"):
    accident: bool | None = field(default=None, name="accdient")
    simple_repair: bool | None = None
    detail: InspectionForm | None = None


class Inspection(Struct, rename="camel"):
    vehicle_id: Id
    master: InspectionSummary
    inners: list[InspectionCheck] | None = None
    outers: list[Panel] | None = None
    images: list[Image] | None = None


class Accident(Struct, rename="camel"):
    type: int | None = None
    date: Label | None = None
    insurance_benefit: Won | None = None
    part_cost: Won | None = None
    labor_cost: Won | None = None
    painting_cost: Won | None = None


class InsuranceHistory(Struct, rename="camel"):
    vehicle_id: Id | None = None
    my_accident_cnt: Count | None = None
    my_accident_cost: Won | None = None
    other_accident_cnt: Count | None = None
    other_accident_cost: Won | None = None
    owner_change_cnt: Count | None = None
    total_loss_cnt: Count | None = None
    flood_total_loss_cnt: Count | None = None
    flood_part_loss_cnt: Count | None = None
    robber_cnt: Count | None = None
    loan: Count | None = None  # It counts periods as a rental car, not credits.
    business: Count | None = None
    government: Count | None = None
    not_join_date1: Label | None = None  # The first period without own-damage insurance.
    owner_changes: list[Label] | None = None
    accidents: list[Accident] | None = None


class DiagnosisItem(Struct, rename="camel"):
    name: Label
    result: str | None = None


class Diagnosis(Struct, rename="camel"):
    vehicle_id: Id
    items: list[DiagnosisItem]
    diagnosis_date: Label | None = None
