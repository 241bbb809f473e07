"""DongCheDi."""

from tazzz_assets.listings.platforms.adapter import PlatformAdapter


class DongchediAdapter(PlatformAdapter):
    code = "dongchedi"
    title = "DongCheDi"
    country = "CN"
    currency = "CNY"
