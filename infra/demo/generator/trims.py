"""The ids of generated cars' spec sheets."""

from hashlib import blake2b

from tazzz_assets.listings.model import CarFacts

_FIRST_ID = 990_000_000_000  # Far above DongCheDi's own.
_ID_COUNT = 10**9
# The tables name 4,400 trims, a fifth of production's 23,588. So each comes in editions, by its month.
_EDITION_OF_MONTH = (0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 6)


def config_car_id(car: CarFacts) -> int:
    """One id for one edition of a trim, whatever the seed and on both Chinese platforms."""
    edition = _EDITION_OF_MONTH[(car.month or 1) - 1]
    trim = f"{car.make_original}|{car.model_original}|{car.model_year}|{car.trim}|{edition}"
    return _FIRST_ID + int.from_bytes(blake2b(trim.encode(), digest_size=8).digest()) % _ID_COUNT
