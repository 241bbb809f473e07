import pytest

from tazzz_assets.search.work.legacy import fetch_own_details
from tests.fixtures.cars import value


@pytest.mark.parametrize("mode", ["fanout", "legacy"])
def test_a_search_on_a_throttling_site_retires_no_car(engine, standins, db, database_url, mode):
    standins.stock("che168", count=12, seed=1)
    standins.behave("che168", fault="404", fault_on="detail", fault_share=0.7)
    with engine(detail_dispatch_mode=mode) as searches:
        session_id = searches.open("che168")
        fetch_own_details(database_url, searches.settings, session_id)
        searches.ended(session_id)
    refused = {each.advert_id for each in standins.requests("che168", "detail") if each.status == 404}
    assert 6 < len(refused) < 12
    assert value(db, "SELECT count(*) FROM parsed_cars WHERE status = 'active'") == 12
    assert {source_id for _, source_id in searches.results(session_id, "basic")} == refused
    assert value(db, "SELECT count(*) FROM missing_adverts") == len(refused)
