"""Дром."""

from tazzz_assets.listings.platforms.adapter import PlatformAdapter


class DromAdapter(PlatformAdapter):
    code = "drom"
    title = "Дром"
    country = "RU"
    currency = "RUB"
