"""The site's own listings. They have no format of their own and come in as the plain listing table."""

from tazzz_assets.listings.platforms.adapter import PlatformAdapter


class TazzzAdapter(PlatformAdapter):
    code = "tazzz"
    title = "tazzz"
    country = "RU"
    currency = "RUB"
