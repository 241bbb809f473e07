"""The one card builder: a pure function of a car's row. It reads no clock, glossary or rate.

To add a field, declare it in `schema.py`, set it in `full_card`, and raise `BUILDER_VERSION`. Two tests then
ask for the new output's digest in `test_builder.py`, and for the field's name in `docs/api.md`.
"""

from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import msgspec

from tazzz_assets.cards.build import facts, guard, history, prices
from tazzz_assets.cards.build.schema import FeedCard, FullCard, Money
from tazzz_assets.cards.build.subtitles import subtitle_of
from tazzz_assets.cards.build.warnings import badges, warnings_of
from tazzz_assets.listings.codes import PriceKind, Status
from tazzz_assets.listings.model import Car
from tazzz_assets.listings.option_codes import option_codes_of
from tazzz_assets.platforms.adapter import USUAL_SHEET_SOURCE
from tazzz_assets.platforms.registry import REGISTRY

BUILDER_VERSION = 4
PREVIEW_PHOTOS = 4

_encode = msgspec.json.Encoder().encode
# A quote inside a text is escaped, so these bytes can only open a field.
_OPENINGS = {name: f',"{name}":'.encode() for name in FullCard.__struct_fields__}
_NEXT_OPENINGS = {name: _OPENINGS[following] for name, following in pairwise(_OPENINGS)}


class BuiltCard(NamedTuple):
    car_id: int
    rev: int
    feed: bytes
    full: bytes


def build_card(car: Car) -> BuiltCard:
    """Builds both cards of a car as JSON. The feed card is cut from the full one."""
    return _with_feed(car, _encode(full_card(car)))


def reprice_card(car: Car, full_json: bytes) -> BuiltCard:
    """Returns what `build_card` would, given the car's full card from just before it was priced again.

    The car needs none of its long values. Its `export_warning` must not have changed.
    Raises ValueError if the bytes are no full card.
    """
    pieces, end = [], 0
    for fields in _money_fields(car, prices.sale_price(car)):
        start = full_json.index(_OPENINGS[next(iter(fields))], end)
        pieces += [full_json[end:start], b",", _encode(fields)[1:-1]]
        end = full_json.index(_NEXT_OPENINGS[next(reversed(fields))], start)
    return _with_feed(car, b"".join([*pieces, full_json[end:]]))


def _with_feed(car: Car, full_json: bytes) -> BuiltCard:
    end = full_json.index(_NEXT_OPENINGS[FeedCard.__struct_fields__[-1]])
    return BuiltCard(car.id, car.rev, full_json[:end] + b"}", full_json)


def full_card(car: Car) -> FullCard:
    make, model = guard.term(car.make), guard.term(car.model)
    subtitle = subtitle_of(car)
    derived = facts.derived_fields(car, subtitle)
    warnings = warnings_of(car)
    platform = guard.term(car.platform) or ""
    price = prices.sale_price(car)
    feed_money, full_money = _money_fields(car, price)
    photos = guard.photo_urls(car.photos, car.images_local_json)
    options = car.options if car.options_ru is None else car.options_ru
    return FullCard(
        id=car.id,
        platform=platform,
        platform_title=REGISTRY.title_of(platform),
        status=car.status or Status.ACTIVE,
        title=_title(make, model, car.year or car.model_year),
        subtitle=subtitle.text,
        summary=facts.summary(car),
        make=make,
        model=model,
        year=car.year,
        model_year=car.model_year,
        mileage_km=car.mileage_km,
        fuel=car.fuel,
        displacement_cc=car.displacement_cc,
        power_hp=car.power_hp or car.estimated_power_hp,
        is_power_estimated=not car.power_hp and bool(car.estimated_power_hp),
        gearbox=car.gearbox,
        drive=car.drive,
        body_class=car.body_class,
        color=guard.translated(car.color_ru, car.color),
        price=price,
        previous_price=_previous_price(car),
        price_kind=PriceKind.SALE if price else car.price_kind,
        country=guard.term(car.country),
        city=guard.translated(car.city_ru, car.city),
        photo=photos[0] if photos else None,
        preview_photos=photos[1 : 1 + PREVIEW_PHOTOS],
        photo_count=len(photos),
        warnings=warnings,
        badges=badges(car, warnings),
        derived_fields=derived,
        is_synthetic=car.is_synthetic,
        generation=guard.term(car.generation_code),
        trim=subtitle.trim,
        trim_canonical=guard.term(car.trim_canonical),
        # A client would take another source's id for DongCheDi's.
        config_car_id=car.config_car_id
        if REGISTRY.sheet_source(car.platform) == USUAL_SHEET_SOURCE
        else None,
        month=car.month,
        year_basis=car.year_basis,
        lease=prices.lease(car),
        is_displacement_nominal=car.is_displacement_nominal,
        hybrid_kind=car.hybrid_kind,
        power_30min_hp=car.power_30min_hp,
        battery_kwh=car.battery_kwh,
        seats_count=car.seats_count,
        doors_count=car.doors_count,
        steering_side=car.steering_side,
        vin=facts.vin(car),
        owners_count=car.owners_count,
        seller_kind=car.seller_kind,
        specs=facts.specs(car, subtitle, derived),
        photos=photos,
        options=list(filter(None, map(guard.term, options or ()))),
        option_codes=option_codes_of(options),
        description=guard.free_text(car.description_ru or car.description),
        accident_record=history.accident_section(car.accident_record),
        inspection=history.report_section(car.inspection_ru or car.inspection, car.inspection_comment_ru),
        diagnosis=history.report_section(car.diagnosis_ru or car.diagnosis, car.diagnosis_comment_ru),
        **feed_money,
        **full_money,
    )


def _money_fields(car: Car, price: Money | None) -> tuple[dict[str, Any], dict[str, Any]]:
    """Returns every field but the warnings and badges that reads a column which pricing sets.

    Each of the two groups is a run of neighbours in the schema, in its order.
    """
    return {
        "price_text": prices.price_text(car, price),
        "price_rub": car.price_rub,
        "rate_date": car.rate_date,
        "landed_price_rub": car.landed_price_rub,
        "landed_price_range_rub": car.landing.range_rub if car.landing else None,
        "landed_price_text": prices.landed_price_text(car),
        "is_export_restricted": car.is_export_restricted,
    }, {
        "rate_rub": None if car.rate_rub is None else float(car.rate_rub),
        "price_note": prices.price_note(car),
        "landed_price": prices.landed_section(car),
        "export_restrictions": prices.export_restrictions(car),
    }


def _previous_price(car: Car) -> Money | None:
    if car.previous_price_amount is None or car.sale_amount in (None, car.previous_price_amount):
        return None
    return prices.money(car.previous_price_amount, car.price_currency)


@lru_cache(maxsize=10_000)
def _title(make: str | None, model: str | None, year: int | None) -> str:
    name = " ".join(dict.fromkeys(filter(None, (make, model)))) or "Автомобиль"
    return f"{name}, {year}" if year else name
