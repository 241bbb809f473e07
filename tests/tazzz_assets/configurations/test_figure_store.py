import pytest

from resources.settings import Settings
from tazzz_assets.cards.store.outbox import drain_outbox
from tazzz_assets.configurations.figure_store import give_figures_to_cars
from tazzz_assets.configurations.parsing.consumers import engine_figures
from tazzz_assets.enrichment.sheet_figures import SHEET_FIGURES, EngineFigures, apply_figures
from tazzz_assets.ingest.saving.corrections import correct_car
from tazzz_assets.listings.codes import Fuel, HybridKind
from tazzz_assets.listings.model import Car
from tests.fixtures.cars import car, save, stored_card, unthrottled
from tests.fixtures.sheets import PETROL, advert, autohome_reply, dongchedi_reply, import_replies

MOTORS = PETROL | {"total_electric_power": "200"}
STRONGER = PETROL | {"cylinder_volume_ml": "1499", "engine_max_horsepower": "190", "engine_max_power": "140"}


def engine_of(each):
    return each.power_hp, each.power_kw, each.displacement_cc, each.is_displacement_nominal


@pytest.mark.parametrize(
    ("fuel", "power"),
    [
        ("48V轻混系统", (160, 118)),
        ("插电式混合动力", (160, 118)),
        ("增程式", (272, 200)),
        ("纯电动", (272, 200)),
        ("", (None, None)),
    ],
)
def test_the_power_is_the_motors_only_where_they_alone_drive_the_wheels(fuel, power):
    figures = engine_figures(dongchedi_reply(engine=MOTORS | {"fuel_form": fuel})["car_info"][0])
    assert (figures.power_hp, figures.power_kw) == power


@pytest.mark.parametrize(
    "facts",
    [
        {"fuel": Fuel.ELECTRIC},
        {"fuel": Fuel.DIESEL},
        {"fuel": Fuel.HYBRID, "hybrid_fuel": Fuel.DIESEL},
        {"displacement_cc": 2000, "is_displacement_nominal": True},
    ],
)
def test_a_sheet_of_another_engine_gives_nothing(facts):
    given = Car(platform="dongchedi", source_id="1", **facts)
    apply_figures(given, EngineFigures(Fuel.PETROL, power_hp=160, displacement_cc=1498))
    assert given == Car(platform="dongchedi", source_id="1", **facts)


def test_a_car_with_an_engine_does_not_become_electric():
    given = Car(platform="dongchedi", source_id="1", displacement_cc=1500)
    apply_figures(given, EngineFigures(Fuel.ELECTRIC, power_hp=309))
    assert (given.fuel, given.power_hp) == (None, None)


def test_the_kind_of_hybrid_comes_with_its_motors_power():
    given = Car(platform="dongchedi", source_id="1", fuel=Fuel.HYBRID)
    apply_figures(given, EngineFigures(Fuel.HYBRID, HybridKind.RANGE_EXTENDER, power_hp=533))
    assert (given.hybrid_kind, given.power_hp) == (HybridKind.RANGE_EXTENDER, 533)


def test_a_later_sheet_reaches_the_card_and_survives_the_listings_return(db, tmp_path):
    save(db, advert())
    assert import_replies(db, tmp_path, dongchedi_reply()).updated_cars == 1
    after = car(db)
    assert (engine_of(after), after.fuel) == ((160, 118, 1498, False), Fuel.PETROL)
    assert stored_card(db)["displacement_cc"] == 1498
    assert (save(db, advert()), car(db)) == ({"unchanged": 1}, after)


def test_a_car_saved_after_its_sheet_is_priced_as_one_saved_before_it(db, tmp_path):
    save(db, advert(1))
    guessed_rub = stored_card(db, 1)["landed_price_rub"]
    import_replies(db, tmp_path, dongchedi_reply())
    save(db, advert(2))
    assert engine_of(car(db, 2)) == (160, 118, 1498, False)
    assert stored_card(db, 2)["landed_price_rub"] == stored_card(db, 1)["landed_price_rub"] != guessed_rub


def test_stated_figures_and_corrections_stand_and_che168_takes_only_autohomes(db, tmp_path):
    save(db, advert(1, power_hp=150, displacement_cc=1497, is_displacement_nominal=False), advert(2))
    save(db, advert(3, platform="che168"))
    correct_car(db, 2, {"power_hp": "155", "displacement_cc": "1500"})
    import_replies(db, tmp_path, dongchedi_reply())
    assert [engine_of(car(db, each))[:3] for each in (1, 2, 3)] == [
        (150, None, 1497),
        (155, None, 1500),
        (None, None, 1500),
    ]
    save(db, advert(4, platform="che168", displacement_cc=1400))
    import_replies(db, tmp_path, autohome_reply(7))
    assert engine_of(car(db, 4)) == (147, None, 1395, False)


def follow_changes(db, home):
    drain_outbox(db, max_seconds=60)
    give_figures_to_cars(unthrottled(db), Settings(_env_file=None, home=home))


def test_taken_figures_follow_a_corrected_sheet_and_own_ones_stay(db, tmp_path):
    save(db, *map(advert, range(1, 5)))
    import_replies(db, tmp_path, dongchedi_reply())
    earlier_rub = stored_card(db)["landed_price_rub"]
    save(db, advert(2, power_hp=160))
    correct_car(db, 3, {"power_hp": "160"})
    db.execute("UPDATE parsed_cars SET displacement_cc = 1497 WHERE id = 4")

    import_replies(db, tmp_path, dongchedi_reply(engine=STRONGER))
    save(db, advert(5))
    assert [engine_of(car(db, each)) for each in range(1, 5)] == [
        (190, 140, 1499, False),
        (160, None, 1499, False),
        (160, None, 1499, False),
        (190, 140, 1497, False),
    ]
    assert stored_card(db, 1)["landed_price_rub"] == stored_card(db, 5)["landed_price_rub"] > earlier_rub

    correct_car(db, 3, {}, reset=["power_hp"])
    follow_changes(db, tmp_path)
    assert engine_of(car(db, 3)) == (190, 140, 1499, False)


def test_taken_figures_follow_the_cars_config_car_id(db, tmp_path):
    import_replies(db, tmp_path, dongchedi_reply(), dongchedi_reply(8, STRONGER))
    save(db, *map(advert, range(1, 5)))
    save(db, advert(1, config_car_id=8))
    assert engine_of(car(db, 1)) == (190, 140, 1499, False)

    db.execute("UPDATE parsed_cars SET config_car_id = CASE id WHEN 2 THEN 8 END WHERE id IN (2, 3)")
    correct_car(db, 4, {"fuel": "diesel"})
    follow_changes(db, tmp_path)
    assert [(*engine_of(car(db, each)), car(db, each).fuel) for each in (2, 3, 4)] == [
        (190, 140, 1499, False, Fuel.PETROL),
        (None, None, 1500, True, Fuel.PETROL),
        (None, None, 1500, True, Fuel.DIESEL),
    ]
    assert ["fuel" in (car(db, each).derived_facts or ()) for each in (2, 3)] == [False, True]
    assert (
        db.execute(f"SELECT id FROM parsed_cars WHERE id < 4 AND ({SHEET_FIGURES.needed_where})").rowcount
        == 0
    )
