"""The site's own generated listings, which are rows of the plain table."""

from msgspec.json import encode
from msgspec.structs import replace

from infra.demo.generator.drafts import PlatformProfile
from infra.demo.generator.randomness import CarRandom
from tazzz_assets.listings.model import Listing


def _photo_url(rng: CarRandom, advert: int, place: int) -> str:
    return f"https://photos.tazzz.invalid/cars/{advert}/{rng.hexadecimal(32)}.jpg"


def _plain_row(rng: CarRandom, car: Listing, advert: int) -> bytes:
    """Returns a row of the plain table, whose columns are the model's own fields."""
    return encode(replace(car, source_id=str(advert)))


PROFILE = PlatformProfile(
    platform="tazzz",
    share_pct=2,
    photo_url=_photo_url,
    usual_photo_count=18,
    payload=_plain_row,
    missing_shares={"model_year": 1},
    on_request_share=0.05,
)
