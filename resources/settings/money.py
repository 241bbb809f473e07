"""Import costs and exchange rates."""

from typing import Annotated

from pydantic import BeforeValidator, Field, HttpUrl

from resources.settings.part import SettingsPart

Amount = Annotated[int, Field(ge=0, le=10**9)]
UrlOrOff = Annotated[HttpUrl | None, BeforeValidator(lambda url: None if str(url).lower() == "off" else url)]


class MoneySettings(SettingsPart):
    costs_korea_krw: Amount = 2_500_000
    """Paperwork in Korea and carriage to the border, in won; it counts towards the customs value."""
    costs_china_cny: Amount = 16_500
    """Paperwork in China and carriage to the border, in yuan; it counts towards the customs value."""
    costs_elsewhere_eur: Amount = 2_500
    """Paperwork and carriage from any other country, in euros; the default has no source, so set your own."""
    local_services_rub: Amount = 100_000
    """The broker, the warehouse and the papers in Russia, added to each landed price."""
    commission_rub: Amount = 100_000
    """An importer's fee, added to each landed price."""
    rates_url: UrlOrOff = HttpUrl("https://www.cbr.ru/scripts/XML_daily.asp")
    """Where `up` fetches the Bank of Russia's daily rates; `off` fetches none."""
