import pytest

from tazzz_assets.enrichment.glossary.store import current_glossary
from tazzz_assets.ingest.importing.importer import import_paths
from tazzz_assets.ingest.saving.corrections import correct_car
from tazzz_assets.ingest.saving.matching import Vehicle, has_another_name
from tests.fixtures.cars import listing, save
from tests.fixtures.tables import cars, import_whole, prices_of, write_table

VIN, OTHER_VIN = "WBAKS410500H12345", "XTA219010K0123456"
BMW, LADA = f"1,BMW,X5,2018,90000,4000000,{VIN},", "1,Lada,Granta,2020,30000,600000,,"


@pytest.fixture
def load(db, tmp_path):
    return lambda *rows, **options: import_paths(db, [write_table(tmp_path / "cars.csv", *rows)], **options)


@pytest.mark.parametrize("row", [LADA, f"1,BMW,X5,2018,1,600000,{OTHER_VIN},"])
def test_another_vehicle_under_a_cars_id_is_rejected_and_the_rest_is_loaded(db, load, row):
    load(BMW)
    report = load("2,Kia,Rio,2020,1,900000,,", row)
    (note,) = report.first_rejects
    assert (report.created, report.updated, note.line) == (1, 0, 3)
    assert "--source" in note.cause
    assert "cars edit 1" in note.cause
    assert (cars(db, "make, vin, mileage_km")[0], prices_of(db)) == (("BMW", VIN, 90000), [4_000_000])


def test_two_vehicles_under_one_id_in_one_import_are_not_mixed(db, tmp_path):
    paths = [write_table(tmp_path / "a.csv", BMW), write_table(tmp_path / "b.csv", LADA)]
    for _ in range(2):
        assert [note.file for note in import_paths(db, paths).first_rejects] == [str(paths[1])]
    assert cars(db, "make, price_amount") == [("BMW", 4_000_000)]


def test_a_new_spelling_a_corrected_year_and_a_corrected_car_are_updates(db, load):
    load(LADA)
    assert load("1,ЛАДА,Гранта,2019,30000,600000,,").updated == 1
    correct_car(db, 1, {"model": "Vesta"})
    for model in ("Granta", "Vesta"):
        assert load(f"1,Lada,{model},2019,31000,600000,,").rejected == 0
    assert cars(db, "model, year, mileage_km") == [("Vesta", 2019, 31000)]


def test_names_are_compared_by_what_they_name(db):
    same = """Lada/Granta = ВАЗ (Lada)/Гранта; Lada/Vesta = LADA/Vesta SW Cross
    Hyundai/Grandeur = 현대/그랜저 (GN7)
    Toyota/Corolla = Toyta/Corola; Toyota Corolla/ = Toyota/Corolla
    Land/Rover Discovery = Land Rover/Discovery
    Kia/ = Kia/Rio; BMW/320d = BMW/3 Series; VW/Polo = Volkswagen/polo; Zorgo/Vektor = Зорго/Вектор"""
    other = """BMW/X5 = BMW/X6; Kia/ = Lada/; Toyota/Land Cruiser = Toyota/Land Cruiser Prado
    Kia/Rio = Zorgo/Rio
    Volkswagen Polo/ = Volkswagen Golf/; Toyota Corolla/ = Toyota/Camry; Zorgo/Max 7 = Zorgo/Max 8
    Hyundai/Sonata = 현대/그랜저; Lada/Granta = Lada/Nonesuch; Hyundai/Solaris = Kia/Rio; Audi/A4 = Skoda/"""
    glossary, wrong = current_glossary(db), []
    for pairs, is_another in ((same, False), (other, True)):
        for pair in pairs.replace("\n", ";").split(";"):
            one, two = (
                Vehicle(None, *(part or None for part in name.strip().split("/"))) for name in pair.split("=")
            )
            if {has_another_name(one, two, glossary), has_another_name(two, one, glossary)} != {is_another}:
                wrong.append(pair)
    assert wrong == []


def test_two_sources_never_touch_each_others_cars(db, load, tmp_path):
    kia = "2,Kia,Rio,2020,1,900000,,"
    load("3,Audi,A4,2020,1,900000,,")
    load(BMW, kia, source="North")
    assert load(LADA, kia, source="south").created == 2
    assert import_whole(db, write_table(tmp_path / "north.csv", BMW), source="north").retired == 1
    assert cars(db, "source_name, source_id, make, status") == [
        (None, "3", "Audi", "active"),
        ("north", "1", "BMW", "active"),
        ("north", "2", "Kia", "removed"),
        ("south", "1", "Lada", "active"),
        ("south", "2", "Kia", "active"),
    ]


def test_the_first_source_that_lists_the_same_vehicle_adopts_it(db, load):
    load(BMW)
    for row, source in ((LADA, "south"), (BMW, "north"), (BMW, "east")):
        load(row, source=source)
    assert cars(db, "source_name, make") == [("north", "BMW"), ("south", "Lada"), ("east", "BMW")]
    forgotten = load(LADA)
    assert (forgotten.created, "'south'" in forgotten.first_rejects[0].cause) == (0, True)


def test_a_platforms_own_id_is_one_car_whoever_lists_it(db, load):
    load("1,Hyundai,Grandeur,2023,100,,,", source="north", platform="encar")
    load("1,Hyundai,Grandeur,2023,200,,,", source="south", platform="encar")
    save(db, listing("1", mileage_km=300))
    assert cars(db, "source_name, mileage_km") == [("north", 300)]


def test_a_complete_plain_table_needs_a_source(db, load, tmp_path, tazzz):
    load(BMW)
    path = write_table(tmp_path / "other.csv", "2,Kia,Rio,2020,1,900000,,")
    refused = tazzz("import", path, "--complete")
    assert (refused.status, "--source" in refused.err, cars(db, "status")) == (2, True, [("active",)])
    for flag in ("--source= ", "--source=a/b", "--currency=tugrik", "--country=Atlantis"):
        assert tazzz("import", path, flag).status == 2


def test_an_export_keeps_its_cars_sources(db, load, tmp_path, tazzz):
    load(BMW, source="north")
    load(LADA, source="south")
    tazzz("export", tmp_path / "all.csv")
    db.execute("DELETE FROM parsed_cars")
    assert import_paths(db, [tmp_path / "all.csv"]).created == 2
    assert cars(db, "source_name, make") == [("north", "BMW"), ("south", "Lada")]
    assert import_paths(db, [tmp_path / "all.csv"], source="north").rejected == 1


@pytest.mark.parametrize(
    ("listed", "forgotten"),
    [
        ("1,Kia,Rio,2020,200,950,,", "1,КИА,Рио,2019,100,900,,"),
        (",Kia,Rio,2020,1,950,,", ",Kia,Rio,2020,1,900,,"),
    ],
)
def test_a_forgotten_source_does_not_double_a_car_that_has_changed(db, load, listed, forgotten):
    load(listed, source="north")
    assert "'north'" in load(forgotten).first_rejects[0].cause
    assert load(forgotten.replace("Рио", "Soul").replace("Rio", "Soul")).created == 1
    assert cars(db, "source_name, model") == [("north", "Rio"), (None, "Soul")]
