"""Giving a plain table's rows the currency and the country that an operator named."""

from tazzz_assets.listings.model import Listing, TableDefaults
from tazzz_assets.listings.validation import ONLY_HOME_OF


def apply_defaults(listing: Listing, defaults: TableDefaults) -> None:
    """Changes `listing`. What a row states itself stays, and so does a platform's own record."""
    if not listing.is_plain_row or not (defaults.currency or defaults.country):
        return
    listing.table_defaults = defaults
    if defaults.currency and listing.is_currency_assumed and listing.price_currency:
        listing.price_currency, listing.is_currency_assumed = defaults.currency, False
        if listing.is_country_assumed:
            listing.country = ONLY_HOME_OF.get(defaults.currency, listing.country)
    if defaults.country and listing.is_country_assumed:
        listing.country, listing.is_country_assumed = defaults.country, False
