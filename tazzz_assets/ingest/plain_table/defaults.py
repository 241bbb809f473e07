"""Giving a plain table's rows the currency and the country that hold for their whole file."""

from msgspec.structs import replace

from tazzz_assets.listings.landed import Obstacle
from tazzz_assets.listings.model import Listing, TableDefaults
from tazzz_assets.listings.validation import ONLY_HOME_OF
from tazzz_assets.platforms.tazzz import TazzzAdapter

# A row of `tazzz export` has it under `landing`, whatever the language of the other rows.
_EXPORTED_WITHOUT_COUNTRY = Obstacle.NO_COUNTRY.value.encode()


def apply_defaults(listing: Listing, defaults: TableDefaults) -> None:
    """Changes `listing`. What a row states itself stays, and so does a platform's own record."""
    if not listing.is_plain_row:
        return
    if defaults.currency or defaults.country:
        listing.table_defaults = defaults
    if defaults.currency and listing.is_currency_assumed and listing.price_currency:
        listing.price_currency, listing.is_currency_assumed = defaults.currency, False
        if listing.is_country_assumed:
            listing.country = ONLY_HOME_OF.get(defaults.currency, listing.country)
    if defaults.country and listing.is_country_assumed:
        listing.country, listing.is_country_assumed = defaults.country, False
    if defaults.is_country_unknown or _EXPORTED_WITHOUT_COUNTRY in listing.raw:
        leave_country_unknown(listing)


def is_russia_doubtful(listing: Listing) -> bool:
    """Whether a record is in Russia for no better reason than that it names no platform and no country."""
    return (
        listing.is_country_assumed
        and (listing.platform, listing.country) == (TazzzAdapter.code, TazzzAdapter.country)
        and listing.price_currency != TazzzAdapter.currency
    )


def leave_country_unknown(listing: Listing) -> None:
    """Takes a doubtful Russia from a row, and notes that for re-parsing, which sees no whole file."""
    if listing.is_plain_row and is_russia_doubtful(listing):
        listing.country = None
        listing.table_defaults = replace(listing.table_defaults or TableDefaults(), is_country_unknown=True)
