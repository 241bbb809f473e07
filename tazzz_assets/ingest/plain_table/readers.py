"""Which reader each field's column gets."""

from collections.abc import Callable
from enum import StrEnum
from functools import partial
from typing import Any

from tazzz_assets.ingest.plain_table import cells, labels, quantities
from tazzz_assets.ingest.plain_table.cells import Facts
from tazzz_assets.ingest.plain_table.units import Unit
from tazzz_assets.listings import codes, values
from tazzz_assets.listings.model import AccidentRecord, InspectionReport
from tazzz_assets.listings.observations import read_last_sighting, read_time
from tazzz_assets.listings.times import MOSCOW
from tazzz_assets.listings.validation import BOUNDS
from tazzz_assets.platforms.registry import REGISTRY

CellReader = Callable[[str], Facts]


def _coded(field: str, kind: type[StrEnum], meaning_of: Callable[[str], Any]) -> CellReader:
    return partial(cells.read_label, field, meaning_of, ", ".join(kind))


def _listed(field: str, kind: type[StrEnum], words: dict[str, str]) -> CellReader:
    return _coded(field, kind, partial(cells.meaning_in, words))


_read_fuel = _coded("fuel", codes.Fuel, values.fuel_of)

_READERS: dict[str, CellReader] = {
    "platform": partial(cells.read_label, "platform", cells.platform_of, ", ".join(REGISTRY.codes)),
    "source_id": cells.read_id,
    "source_name": cells.read_source_name,
    "last_seen_at": read_last_sighting,
    "observed_at": partial(read_time, MOSCOW),
    "make_and_model": cells.read_make_and_model,
    "model_original": partial(cells.read_name, "model_original"),
    "status": _listed("status", codes.Status, labels.STATUSES),
    "year_basis": _listed("year_basis", codes.YearBasis, {basis: basis for basis in codes.YearBasis}),
    "price_kind": _listed("price_kind", codes.PriceKind, labels.PRICE_KINDS),
    "price_currency": partial(cells.read_label, "price_currency", cells.currency_of, "a code such as RUB"),
    "fuel": lambda cell: cells.fuel_facts(cell) | _read_fuel(cell),
    "hybrid_kind": _coded("hybrid_kind", codes.HybridKind, values.hybrid_kind_of),
    "hybrid_fuel": _coded("hybrid_fuel", codes.Fuel, values.fuel_of),
    "gearbox": _coded("gearbox", codes.Gearbox, values.gearbox_of),
    "drive": _coded("drive", codes.Drive, values.drive_of),
    "steering_side": _coded("steering_side", codes.SteeringSide, values.steering_side_of),
    "seller_kind": _listed("seller_kind", codes.SellerKind, labels.SELLER_KINDS),
    "country": partial(cells.read_label, "country", cells.country_of, "a code such as RU"),
    "vin": cells.read_vin,
    "photos": cells.read_photos,
    "description": cells.read_description,
    "accident_record": partial(cells.read_json, "accident_record", AccidentRecord),
    **{field: partial(cells.read_json, field, InspectionReport) for field in ("inspection", "diagnosis")},
    **{field: partial(cells.read_labels, field) for field in ("options", "advert_ids")},
    **{field: partial(cells.read_url, field) for field in ("site_url", "dealer_url")},
    **{
        field: partial(cells.read_label, field, cells.boolean_of, "true or false")
        for field in ("is_reserved", "is_synthetic", "is_turbo", "is_displacement_nominal")
    },
}
_READERS_WITH_UNIT: dict[str, Callable[[Unit, str], Facts]] = {
    **{field: partial(quantities.read_whole, field) for field in BOUNDS},
    **{field: partial(quantities.read_amount, field) for field in ("price_amount", "lease_monthly_amount")},
    **{
        field: partial(quantities.read_year, field)
        for field in ("year", "registration_year", "manufacture_year")
    },
    "mileage_km": quantities.read_mileage,
    "power_hp": quantities.read_power,
    "owners_count": quantities.read_owners,
    "displacement_cc": quantities.read_displacement,
    "battery_kwh": quantities.read_battery,
    "engine": quantities.read_engine,
}


def reader_for(field: str, unit: Unit) -> CellReader:
    if field in _READERS_WITH_UNIT:
        return partial(_READERS_WITH_UNIT[field], unit)
    return _READERS.get(field) or partial(cells.read_text, field)
