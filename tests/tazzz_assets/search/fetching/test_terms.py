import pytest

from tazzz_assets.catalog.query import CarFilter
from tazzz_assets.listings.codes import Fuel
from tazzz_assets.search.fetching.terms import search_terms
from tests.fixtures.cars import set_rate

ANYTHING = [(None, None, None)]


def test_names_and_fuels_are_sent_only_where_that_loses_no_car(db):
    cases = [
        ({}, ANYTHING),
        ({"make": ("хендай", "HYUNDAI"), "model": ("그랜저",)}, [("Hyundai", "Grandeur", None)]),
        ({"model": ("sorento",)}, [("Kia", "Sorento", None)]),
        ({"make": ("Kia", "BMW")}, [("Kia", None, None), ("BMW", None, None)]),
        ({"make": ("Kia",), "model": ("Sorento", "Unheard-of")}, [("Kia", None, None)]),
        ({"make": ("Kia", "Unheard-of")}, ANYTHING),
        ({"make": ("Kia", "BMW", "Audi", "Volvo", "Ford", "Lexus", "Toyota")}, ANYTHING),
        ({"fuel": (Fuel.DIESEL, Fuel.LPG)}, [(None, None, "diesel"), (None, None, "lpg")]),
        ({"fuel": tuple(Fuel)}, ANYTHING),
        ({"platform": ("drom",)}, []),
    ]
    for wanted, expected in cases:
        found = search_terms(db, "encar", CarFilter(**wanted))
        assert [(each.make, each.model, each.fuel) for each in found] == expected, wanted


def test_the_glossarys_spellings_go_along(db):
    [terms] = search_terms(db, "encar", CarFilter(model=("Grandeur",), year_min=2020, mileage_km_max=9000))
    assert ("현대" in terms.make_spellings, "그랜저" in terms.model_spellings) == (True, True)
    assert (terms.year_min, terms.mileage_max_km) == (2020, 9000)


def test_what_q_says_is_sent_as_its_filters_are_and_its_text_is_not(db):
    def terms(**wanted):
        return search_terms(db, "encar", CarFilter(**wanted))

    explicit = {"make": ("Kia",), "model": ("Sorento",), "fuel": (Fuel.DIESEL,), "year_min": 2020}
    assert terms(q="белый cjhtynj дизель 2020-2022") == terms(**explicit, year_max=2022)
    assert terms(q="соренто дизель 2019-2022", year_min=2020, year_max=2023) == terms(
        **explicit, year_max=2022
    )
    assert "Avante" in [each.model for each in terms(q="элантра")]
    assert terms(model=("Avante",)) == terms(q="элантра")
    assert terms(q="абракадабра") == terms()
    assert terms(q="до 2015", year_min=2020) == []


def test_terms_that_a_platform_cannot_tell_apart_are_asked_once(db):
    assert len(search_terms(db, "avito", CarFilter(fuel=(Fuel.CNG, Fuel.HYDROGEN)))) == 1


@pytest.mark.parametrize(
    ("platform", "bounds"),
    [("encar", (19_600_000, 40_800_000)), ("drom", (1_000_000, 2_000_000)), ("che168", (None, None))],
)
def test_ruble_bounds_are_widened_in_another_currency_and_dropped_without_a_rate(db, platform, bounds):
    db.execute("DELETE FROM exchange_rates")
    set_rate(db, "KRW", "0.05")
    wanted = CarFilter(price_rub_min=1_000_000, price_rub_max=3_000_000, landed_price_rub_max=2_000_000)
    [terms] = search_terms(db, platform, wanted)
    assert (terms.price_min, terms.price_max) == bounds
