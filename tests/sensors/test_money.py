import time
from datetime import date
from decimal import Decimal
from types import SimpleNamespace

import dagster as dg
import pytest

from resources.errors import OperatorError
from resources.settings import Settings
from sensors import factory, ingest
from tazzz_assets.money.rate_files import fetch_rates
from tazzz_assets.money.rates import rates_in_force
from tests.fixtures.cars import listing, save, set_today, stored_card, value
from tests.fixtures.dagster import materialised
from tests.fixtures.servers import Answer

DAILY = (
    '<?xml version="1.0" encoding="windows-1251"?><ValCurs Date="15.07.2026"><Valute><CharCode>EUR</CharCode>'
    "<Nominal>1</Nominal><Name>Евро</Name><Value>95,5</Value></Valute></ValCurs>"
).encode("cp1251")


def settings_with(**given):
    return Settings(_env_file=None, **given)


@pytest.mark.slow
def test_the_new_year_and_new_settings_each_start_one_run_and_an_idle_system_none(dagster, db):
    set_today(db, "2026-12-31")
    save(db, listing(power_hp=198))
    before = stored_card(db)["landed_price_rub"]
    assert not dagster.tick("prices_are_outdated").run_requests
    set_today(db, "2027-01-01")
    assert len(dagster.tick("prices_are_outdated").run_requests) == 1
    assert materialised(dagster.run("reprice_cars")) == ["parsed_cars", "card_projections"]
    assert stored_card(db)["landed_price_rub"] == before + 350_200
    assert not dagster.tick("prices_are_outdated").run_requests
    dagster.settings = dagster.settings.model_copy(update={"local_services_rub": 1})
    assert dagster.tick("prices_are_outdated").run_requests
    assert value(db, "SELECT local_services_rub FROM market_costs") != 1, "the run adopts them, not the tick"
    dagster.add_run("reprice_cars", dg.DagsterRunStatus.STARTED)
    assert not dagster.tick("prices_are_outdated").run_requests


def test_rates_come_from_the_bank_unless_turned_off(monkeypatch):
    assert settings_with().rates_url is settings_with(rates_url="OFF").rates_url is None
    monkeypatch.delenv("TAZZZ_RATES_URL")
    assert str(settings_with().rates_url) == "https://www.cbr.ru/scripts/XML_daily.asp"


@pytest.mark.slow
def test_rates_are_fetched_daily_and_after_each_start(dagster, db, server, monkeypatch):
    set_today(db, "2026-07-15")
    save(db, listing(power_hp=198))
    assert not dagster.scheduled_runs("daily_rates")
    assert not dagster.tick("rates_are_due").run_requests
    server.answer_in_turn(Answer(DAILY))
    url = settings_with(rates_url=f"{server.url}/XML_daily.asp").rates_url
    dagster.settings = dagster.settings.model_copy(update={"rates_url": url})
    assert len(dagster.scheduled_runs("daily_rates")) == len(dagster.tick("rates_are_due").run_requests) == 1
    assert materialised(dagster.run("fetch_rates")) == ["exchange_rates"]
    assert server.paths == ["/XML_daily.asp?date_req=15%2F07%2F2026"]
    assert rates_in_force(db).exchange["EUR"] == (Decimal("95.5"), date(2026, 7, 15))
    assert dagster.tick("prices_are_outdated").run_requests
    assert not dagster.tick("rates_are_due").run_requests
    monkeypatch.setattr(ingest, "CODE_LOADED_AT", time.time() + 1)
    assert dagster.tick("rates_are_due").run_requests
    dagster.add_run("fetch_rates", dg.DagsterRunStatus.STARTED)
    assert not dagster.tick("rates_are_due").run_requests


@pytest.mark.slow
def test_a_fetch_that_keeps_failing_is_retried_within_the_hour(dagster, server, monkeypatch):
    dagster.settings = dagster.settings.model_copy(update={"rates_url": server.url})
    monkeypatch.setattr(ingest, "CODE_LOADED_AT", 0)
    dagster.add_run("fetch_rates", dg.DagsterRunStatus.FAILURE)
    assert dagster.tick("rates_are_due").run_requests
    for _ in range(factory.COUNTED_FAILURES):
        dagster.add_run("fetch_rates", dg.DagsterRunStatus.FAILURE)
    assert not dagster.tick("rates_are_due").run_requests
    with monkeypatch.context() as restarted:
        restarted.setattr(ingest, "CODE_LOADED_AT", time.time() + 1)
        assert dagster.tick("rates_are_due").run_requests
    monkeypatch.setattr(factory, "time", SimpleNamespace(time=lambda: time.time() + 3500))
    assert dagster.tick("rates_are_due").run_requests


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Answer(status=403), "403"),
        (Answer(b"<ValCurs>Error in parameters</ValCurs>"), "Error in parameters"),
        (Answer(b"<html>Maintenance</html>"), "no ValCurs"),
        (Answer(DAILY[:-5]), "broken XML"),
    ],
)
def test_a_failed_fetch_keeps_the_last_good_rates(db, server, answer, cause):
    before = rates_in_force(db).exchange
    server.answer_in_turn(answer)
    with pytest.raises(OperatorError, match=f"{cause}.*2026-04-25 stay in force"):
        fetch_rates(db, settings_with(rates_url=server.url))
    assert rates_in_force(db).exchange == before


def test_a_job_loads_delivery_prices(dagster, db, tmp_path):
    (tmp_path / "prices.csv").write_text("city,price\nOmsk,90000\n")
    result = dagster.run("import_delivery", load_price_lists={"paths": [str(tmp_path / "prices.csv")]})
    assert materialised(result) == ["delivery_prices"]
    assert value(db, "SELECT delivery_price_rub('omsk')") == 90_000
