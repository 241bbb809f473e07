"""Che168."""

from tazzz_assets.listings.platforms.adapter import PlatformAdapter


class Che168Adapter(PlatformAdapter):
    code = "che168"
    title = "Che168"
    country = "CN"
    currency = "CNY"
