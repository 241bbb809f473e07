"""Makes one generated car for a platform, first as a search row shows it and then in full."""

from collections.abc import Callable
from copy import copy
from decimal import Decimal
from typing import NamedTuple

from msgspec.structs import replace

from infra.demo.generator.facts import config_car_id, fill_facts
from infra.demo.generator.markets import description
from infra.demo.generator.randomness import TODAY, CarRandom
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


class PlatformProfile(NamedTuple):
    """How a platform's generated cars differ. Each function also takes the advert's number."""

    platform: str
    share_pct: int  # Its share of the cars that `tazzz generate` makes.
    photo_url: Callable[[CarRandom, int, int], str]  # The last argument is the photo's place in the gallery.
    usual_photo_count: int
    payload: Callable[[CarRandom, Listing, int], bytes]
    missing_shares: dict[str, float]  # How often it leaves each field out.
    # It takes the car as shown and the true one, and adds reports to the first or returns them as records.
    add_history: Callable[[CarRandom, Listing, Listing, int], list[Listing]] | None = None
    mileage_step_km: int = 1
    states_litres: bool = False  # It gives litres in place of the exact displacement.
    has_spec_sheets: bool = False
    lease_share: float = 0
    placeholder_share: float = 0
    on_request_share: float = 0
    reserved_share: float = 0


class Draft(NamedTuple):
    """A car as far as a search row shows it, which is a sixth of the work."""

    car: Listing
    truth: Listing  # It also has the facts that the platform leaves out.
    profile: PlatformProfile
    advert: int
    rng: CarRandom


def draft(rng: CarRandom, profile: PlatformProfile, source_id: str, advert: int) -> Draft:
    adapter = REGISTRY.get(profile.platform)
    truth = Listing(
        kind=RecordKind.DETAIL,
        platform=profile.platform,
        source_id=source_id,
        is_synthetic=True,
        status=Status.ACTIVE,
        country=adapter.country,
        price_currency=adapter.currency,
        site_url=f"https://www.{host(profile.platform)}/cars/detail/{advert}",
        dealer_url=f"https://www.{host(profile.platform)}/dealer/{rng.digits(6)}",
    )
    fill_facts(rng, truth, adapter.country)
    _round_figures(profile, truth)
    _choose_price_kind(rng, profile, truth)
    if profile.reserved_share:
        truth.is_reserved = rng.chance(profile.reserved_share)
    car = copy(truth)
    _drop_missing_fields(rng, profile, car)
    car.photos = [profile.photo_url(rng, advert, 1)]
    if profile.has_spec_sheets:
        car.config_car_id = config_car_id(car)
    return Draft(car, truth, profile, advert, rng)


def complete(drafted: Draft) -> list[Listing]:
    """Adds the prose, the history, the gallery and the payloads. A draft can be completed only once."""
    car, truth, profile, advert, rng = drafted
    car.description = description(rng, truth, car.country or "")
    attachments = profile.add_history(rng, car, truth, advert) if profile.add_history else []
    photo_count = _photo_count(rng, profile, [car, *attachments], advert)
    more_photos = [profile.photo_url(rng, advert, place) for place in range(2, photo_count + 1)]
    car.photos = [*(car.photos or ()), *more_photos]
    # An advert's payload says whether the car has a diagnosis.
    diagnosis = next((each.diagnosis for each in attachments if each.diagnosis), None)
    car.raw = profile.payload(rng, replace(car, diagnosis=diagnosis), advert)
    return [car, *attachments]


def _round_figures(profile: PlatformProfile, car: Listing) -> None:
    step_km = profile.mileage_step_km
    car.mileage_km = max((car.mileage_km or 0) // step_km, 1) * step_km
    if car.displacement_cc and profile.states_litres:
        car.displacement_cc, car.is_displacement_nominal = round(car.displacement_cc, -2), True


def _choose_price_kind(rng: CarRandom, profile: PlatformProfile, car: Listing) -> None:
    is_young = TODAY.year - (car.year or 0) <= 5
    # About half the cars are young enough to be still on lease.
    if is_young and rng.chance(2 * profile.lease_share):
        car.price_kind = PriceKind.LEASE
        car.lease_months_left = rng.between(6, 48)
        car.lease_monthly_amount = Decimal(round(int(car.price_amount or 0) // rng.between(40, 60), -4))
    elif rng.chance(profile.placeholder_share):
        car.price_kind, car.price_currency = PriceKind.PLACEHOLDER, None
    elif rng.chance(profile.on_request_share):
        car.price_kind, car.price_currency = PriceKind.ON_REQUEST, None
    if car.price_kind is not PriceKind.SALE:
        car.price_amount = None


def _drop_missing_fields(rng: CarRandom, profile: PlatformProfile, car: Listing) -> None:
    is_all_wheel = car.drive is Drive.ALL
    for field, share in profile.missing_shares.items():
        if rng.chance(share):
            setattr(car, field, None)
    if is_all_wheel:  # The trim's name states it anyway.
        car.drive = Drive.ALL


def _photo_count(rng: CarRandom, profile: PlatformProfile, records: list[Listing], advert: int) -> int:
    car = records[0]
    card_bytes = _BARE_CARD_BYTES + _OPTION_BYTES * len(car.options or ())
    card_bytes += sum(
        _FINDING_BYTES * len(record.inspection.findings) for record in records if record.inspection
    )
    if car.country == "RU":  # Only Russian prose reaches a card.
        card_bytes += len((car.description or "").encode())
    elif car.price_amount:
        card_bytes += _LANDED_PRICE_BYTES
    photo_bytes = len(profile.photo_url(rng, advert, 1)) + len('"",')
    usual_count = round(profile.usual_photo_count * rng.lognormvariate(0, 0.35))
    # The previews repeat photos of the gallery.
    return max(usual_count, (_MIN_CARD_BYTES - card_bytes) // photo_bytes - PREVIEW_PHOTOS)


def host(platform: str) -> str:
    """Returns a platform's generated host name. No `.invalid` host ever resolves."""
    return f"{platform.replace('_', '-')}.invalid"


def dealer_number(dealer_url: str | None) -> int:
    return int((dealer_url or "0").rpartition("/")[2])
