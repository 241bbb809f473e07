"""The records of one generated car: a pure function of a seed and a number."""

from copy import copy
from decimal import Decimal
from hashlib import blake2b
from typing import NamedTuple

from msgspec.structs import replace

from infra.demo.generator import condition, links
from infra.demo.generator.dice import TODAY, Dice
from infra.demo.generator.facts import fill_facts
from infra.demo.generator.payloads import encar
from infra.demo.generator.prose import description
from infra.demo.generator.sites import Site, site_of
from infra.demo.generator.trims import config_car_id
from tazzz_assets.cards.build.builder import PREVIEW_PHOTOS
from tazzz_assets.listings.codes import Drive, PriceKind, RecordKind, Status
from tazzz_assets.listings.model import Listing
from tazzz_assets.platforms.registry import REGISTRY

# A gallery grows until the full card reaches the smallest size of a production card. The other figures
# are a little under what each part adds to a card, so the estimate errs towards one more photo.
_MIN_CARD_BYTES = 7_000
_BARE_CARD_BYTES = 2_500
_LANDED_PRICE_BYTES = 100
_OPTION_BYTES = 38
_FINDING_BYTES = 95


class Draft(NamedTuple):
    """A car as far as a search row shows it, which is a sixth of the work."""

    car: Listing
    truth: Listing  # With what the platform leaves unsaid.
    site: Site
    advert: int
    dice: Dice


def synthetic_listings(seed: int, number: int) -> list[Listing]:
    """A detail record, then the car's attachments if its platform has any."""
    source_id = f"synthetic-{_short(seed)}-{_short(number)}"
    dice = Dice(source_id)
    return complete(draft(dice, site_of(number), source_id, dice.digits(8)))


def draft(dice: Dice, site: Site, source_id: str, advert: int) -> Draft:
    adapter = REGISTRY.get(site.platform)
    truth = Listing(
        kind=RecordKind.DETAIL,
        platform=site.platform,
        source_id=source_id,
        is_synthetic=True,
        status=Status.ACTIVE,
        country=adapter.country,
        price_currency=adapter.currency,
        site_url=f"https://www.{links.host(site.platform)}/cars/detail/{advert}",
        dealer_url=f"https://www.{links.host(site.platform)}/dealer/{dice.digits(6)}",
    )
    fill_facts(dice, truth, adapter.country)
    _round_figures(site, truth)
    _choose_price_kind(dice, site, truth)
    if site.platform == "encar":
        truth.is_reserved = dice.chance(0.03)
    car = copy(truth)
    _leave_unsaid(dice, site, car)
    car.photos = [site.photo_url(dice, advert, 1)]
    if adapter.country == "CN":
        car.config_car_id = config_car_id(car)
    return Draft(car, truth, site, advert, dice)


def complete(drafted: Draft) -> list[Listing]:
    """Adds the prose, the history, the gallery and the payloads. It uses the draft up."""
    car, truth, site, advert, dice = drafted
    car.description = description(dice, truth, car.country or "")
    attachments = _add_history(dice, car, truth, advert)
    photo_count = _photo_count(dice, site, [car, *attachments], advert)
    more_photos = [site.photo_url(dice, advert, place) for place in range(2, photo_count + 1)]
    car.photos = [*(car.photos or ()), *more_photos]
    diagnosis = next((each.diagnosis for each in attachments if each.diagnosis), None)  # Its advert says so.
    car.raw = site.payload(dice, replace(car, diagnosis=diagnosis), advert)
    return [car, *attachments]


def _short(value: int) -> str:
    """An id has a limited length, and an integer has none."""
    if value.bit_length() <= 64:
        return str(value)
    return "x" + blake2b(hex(value).encode(), digest_size=16).hexdigest()


def _round_figures(site: Site, car: Listing) -> None:
    step_km = site.mileage_step_km
    car.mileage_km = max((car.mileage_km or 0) // step_km, 1) * step_km
    if car.displacement_cc and site.states_litres:
        car.displacement_cc, car.is_displacement_nominal = round(car.displacement_cc, -2), True


def _choose_price_kind(dice: Dice, site: Site, car: Listing) -> None:
    is_young = TODAY.year - (car.year or 0) <= 5
    # About half the cars are young enough to be still on lease.
    if is_young and dice.chance(2 * site.lease_share):
        car.price_kind = PriceKind.LEASE
        car.lease_months_left = dice.between(6, 48)
        car.lease_monthly_amount = Decimal(round(int(car.price_amount or 0) // dice.between(40, 60), -4))
    elif dice.chance(site.placeholder_share):
        car.price_kind, car.price_currency = PriceKind.PLACEHOLDER, None
    elif dice.chance(site.on_request_share):
        car.price_kind, car.price_currency = PriceKind.ON_REQUEST, None
    if car.price_kind is not PriceKind.SALE:
        car.price_amount = None


def _leave_unsaid(dice: Dice, site: Site, car: Listing) -> None:
    is_all_wheel = car.drive is Drive.ALL
    for field, share in site.missing_shares.items():
        if dice.chance(share):
            setattr(car, field, None)
    if is_all_wheel:  # The trim's name tells.
        car.drive = Drive.ALL


def _add_history(dice: Dice, car: Listing, truth: Listing, advert: int) -> list[Listing]:
    """Encar serves a car's history as records of their own; elsewhere it is part of the detail."""
    if car.platform == "encar":
        return _encar_attachments(dice, truth, advert)
    if car.platform == "kbchachacha":
        car.inspection = condition.kbchachacha_history(condition.accident_record(dice, truth))
    elif car.platform == "dongchedi" and dice.chance(0.5):
        car.inspection = condition.dongchedi_inspection(dice, car, advert)
    return []


def _encar_attachments(dice: Dice, car: Listing, advert: int) -> list[Listing]:
    attachments = []

    def attach(kind: RecordKind, raw: bytes) -> Listing:
        attachment = Listing(
            kind=kind,
            platform=car.platform,
            source_id=car.source_id,
            is_synthetic=True,
            country=car.country,
            raw=raw,
        )
        attachments.append(attachment)
        return attachment

    record = condition.accident_record(dice, car)
    if dice.chance(0.82):
        insurers = attach(RecordKind.ACCIDENT_RECORD, encar.accident_record(dice, car, record))
        insurers.accident_record, insurers.owners_count = record, car.owners_count
    if dice.chance(0.42):
        report = condition.statutory_inspection(dice, car, record)
        attach(RecordKind.INSPECTION, encar.inspection(dice, car, report, advert)).inspection = report
        if not report.has_accident and dice.chance(0.2):
            diagnosis = condition.encar_diagnosis(dice, report)
            attach(RecordKind.DIAGNOSIS, encar.diagnosis(dice, diagnosis, advert)).diagnosis = diagnosis
    return attachments


def _photo_count(dice: Dice, site: Site, records: list[Listing], advert: int) -> int:
    car = records[0]
    card_bytes = _BARE_CARD_BYTES + _OPTION_BYTES * len(car.options or ())
    card_bytes += sum(
        _FINDING_BYTES * len(record.inspection.findings) for record in records if record.inspection
    )
    if car.country == "RU":  # Only Russian prose reaches a card.
        card_bytes += len((car.description or "").encode())
    elif car.price_amount:
        card_bytes += _LANDED_PRICE_BYTES
    photo_bytes = len(site.photo_url(dice, advert, 1)) + len('"",')
    usual_count = round(site.usual_photo_count * dice.lognormvariate(0, 0.35))
    # The previews repeat photos of the gallery.
    return max(usual_count, (_MIN_CARD_BYTES - card_bytes) // photo_bytes - PREVIEW_PHOTOS)
