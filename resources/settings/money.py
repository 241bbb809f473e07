"""What the market charges for bringing a car in, and where rates come from."""

from typing import Annotated

from pydantic import BeforeValidator, Field, HttpUrl

from resources.settings.part import SettingsPart

Amount = Annotated[int, Field(ge=0, le=10**9)]
UrlOrOff = Annotated[HttpUrl | None, BeforeValidator(lambda url: None if str(url).lower() == "off" else url)]


class MoneySettings(SettingsPart):
    # Paperwork abroad and carriage to the border. They count towards the customs value.
    costs_korea_krw: Amount = 1_300_000
    costs_china_cny: Amount = 12_000
    costs_elsewhere_eur: Amount = 2_500
    local_services_rub: Amount = 75_000
    commission_rub: Amount = 0
    rates_url: UrlOrOff = HttpUrl("https://www.cbr.ru/scripts/XML_daily.asp")
