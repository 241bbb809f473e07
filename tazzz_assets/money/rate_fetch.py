"""Asking the Bank of Russia for the day's rates."""

from datetime import date

import httpx
from msgspec import Struct

from resources.db.connections import Connection
from resources.errors import OperatorError, UsageError
from resources.http import HttpClient, HttpFailure
from resources.settings.money import MoneySettings
from tazzz_assets.money.rate_files import MAX_FILE_BYTES, BadRatesFile, NoRates, parse_rates
from tazzz_assets.money.rates import moscow_today, rates_date, store_rates

FETCHING_IS_OFF = "No rates are fetched: TAZZZ_RATES_URL is off."


class FetchedRates(Struct):
    effective_on: date
    stored: int  # Rates that were new or different.


def fetch_rates(conn: Connection, settings: MoneySettings) -> FetchedRates:
    """Stores the whole reply or none of it. Repricing follows from the stored rates."""
    if settings.rates_url is None:
        raise UsageError(FETCHING_IS_OFF)
    # Without a date the bank gives its newest set, which may be tomorrow's.
    url = httpx.URL(str(settings.rates_url)).copy_set_param("date_req", f"{moscow_today(conn):%d/%m/%Y}")
    try:
        with HttpClient() as client:
            daily = parse_rates(client.request("GET", str(url), max_bytes=MAX_FILE_BYTES).body)
    except (HttpFailure, BadRatesFile, NoRates) as error:
        cause = str(error).rstrip(".")
        raise OperatorError(f"No rates came: {cause}. Those of {rates_date(conn)} stay in force.") from error
    return FetchedRates(daily.effective_on, store_rates(conn, daily))
