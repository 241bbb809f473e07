"""mobile.de."""

from tazzz_assets.listings.platforms.adapter import PlatformAdapter


class MobileDeAdapter(PlatformAdapter):
    code = "mobile_de"
    title = "mobile.de"
    country = "DE"
    currency = "EUR"
