"""Encar."""

from tazzz_assets.listings.platforms.adapter import PlatformAdapter


class EncarAdapter(PlatformAdapter):
    code = "encar"
    title = "Encar"
    country = "KR"
    currency = "KRW"
