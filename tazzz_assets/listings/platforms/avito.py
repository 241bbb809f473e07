"""Авито."""

from tazzz_assets.listings.platforms.adapter import PlatformAdapter


class AvitoAdapter(PlatformAdapter):
    code = "avito"
    title = "Авито"
    country = "RU"
    currency = "RUB"
