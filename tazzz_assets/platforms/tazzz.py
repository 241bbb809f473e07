"""The site's own listings. Visitors write them, or they come in as the plain listing table."""

from tazzz_assets.listings.identity import OWN_PLATFORM
from tazzz_assets.platforms.adapter import PlatformAdapter

# Starts the source id of a listing that a visitor wrote. Only its owner and the moderator write such a car.
VISITOR_ID_PREFIX = "visitor-"


class TazzzAdapter(PlatformAdapter):
    code = OWN_PLATFORM
    title = "tazzz"
    country = "RU"
    currency = "RUB"
