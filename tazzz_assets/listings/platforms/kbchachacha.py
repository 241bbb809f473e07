"""KB Chachacha."""

from tazzz_assets.listings.platforms.adapter import PlatformAdapter


class KbChachachaAdapter(PlatformAdapter):
    code = "kbchachacha"
    title = "KB Chachacha"
    country = "KR"
    currency = "KRW"
