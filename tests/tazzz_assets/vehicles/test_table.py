import pytest

from tazzz_assets.listings.model import Engine
from tazzz_assets.vehicles.table import BadVehicleTable, VehicleFile, VehicleTable, shipped_table

RIO = "make Kia | | киа\nmodel Rio | sedan B | рио\n"


def table(*texts):
    return VehicleTable(VehicleFile(f"{number}.txt", text) for number, text in enumerate(texts, 1))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Kia;Rio;2020", "expected `make NAME`"),
        ("make Kiya | | КИА", "'КИА' already stands for Kia"),
        ("make KIA", "'KIA' already stands for Kia"),
        ("make Lada | cheap", "'cheap' is not one of premium"),
        ("model Pride | | rio", "'rio' already stands for Rio"),
        ("model Pride | saloon", "'saloon' is not a body"),
        ("model Pride | | #", "the spelling '#' has no letter or digit"),
        ("model Pride | | a | b", "the line has too many"),
        ("model Pride | family=Ria", "the family 'Ria' is neither"),
        ("gen 4세대 | 2017-", "cards show this name"),
        ("gen FB", "a generation needs its years"),
        ("gen FB | 2020-2017", "'2020-2017' ends before it begins"),
        ("gen FB | 2017.13-", "'2017.13-' is neither a body nor years"),
        ("RU petrol 123hp", "an engine needs its years"),
        ("RU 2020- 123hp", "an engine needs its fuel"),
        ("RU 2020- petrol 1591cc", "an engine needs its power"),
        ("RU 2020- petrol 123ps", "'123ps' is no fact of an engine"),
        ("RU 2020- petrol diesel 123hp", "'diesel' repeats or contradicts"),
        ("RU 2020- petrol 123hp motor=44", "an engine with a motor needs its hybrid kind"),
        ("RU 2020- petrol 00hp", "a power cannot be 0"),
        ("RU 2020- petrol 123hp named", "a `named` engine needs a badge"),
        ("RU 2020- electric 204hp", "an engine that is electric has `motor=204`"),
        ("RU 2020- electric motor=50 30min=204", "the 30-minute power is above"),
    ],
)
def test_a_fault_is_named_with_its_file_and_line(line, message):
    with pytest.raises(BadVehicleTable, match=f"^1.txt:3: {message}"):
        table(RIO + line)


def test_a_file_does_not_go_on_where_the_last_one_ended():
    with pytest.raises(BadVehicleTable, match=r"2\.txt:2: a `make` line must come first"):
        table(RIO, "# More.\nmodel Pride")


def test_a_line_gives_an_engine_for_each_power():
    model = table(RIO + "RU,KZ 2020- petrol full 1.6l 100/123hp motor=44 30min=20.5 # Note").model_named(
        "киа", "рио"
    )
    hybrid = {"fuel": "petrol", "hybrid_kind": "full", "motor_hp": 44, "power_30min_hp": 20.5}
    assert [row.engine for row in model.engines] == [
        Engine(**hybrid, displacement_cc=1600, is_displacement_nominal=True, power_hp=hp) for hp in (100, 123)
    ]


def test_a_later_file_adds_to_a_model_or_replaces_its_engines():
    first = table(RIO + "gen FB | 2017- | 4\nRU petrol 123hp")
    added = first.with_files(
        [VehicleFile("a", "make Kia\nmodel Rio | C | риошка\ngen FB | 2017-2023\nRU lpg 99hp")]
    )
    model = added.model_named("Kia", "риошка")
    (generation,) = model.generations
    assert (model.usual_body, model.size_class, len(model.engines)) == ("sedan", "C", 2)
    assert (generation.spellings, generation.period_in("RU").last) == (("FB", "4"), (2023, 12))
    assert first.model_named("Kia", "Rio").size_class == "B"
    replaced = first.with_files([VehicleFile("b", "make Kia\nmodel Rio | replace\nRU 2020 petrol 100hp")])
    assert [row.engine.power_hp for row in replaced.model_named("Kia", "Rio").engines] == [100]


def test_a_family_spans_makes_and_lends_what_a_member_lacks():
    loaded = table("make Solaris\nmodel KRS | family=Kia Rio", RIO + "gen FB | 2017-")
    member = loaded.model_named("Solaris", "KRS")
    assert [each.name for each in loaded.families["Kia Rio"]] == ["Rio", "KRS"]
    assert (member.usual_body, member.size_class, loaded.generations_of(member)[0].code) == (
        "sedan",
        "B",
        "FB",
    )
    with pytest.raises(BadVehicleTable, match="KRS is itself of the family Rio"):
        loaded.with_files([VehicleFile("a", "make Solaris\nmodel KRX | family=KRS")])


@pytest.mark.parametrize(
    ("make", "one", "other"),
    [("Hyundai", "Avante", "Elantra"), ("Geely", "Xingyue L", "Monjaro"), ("Geely", "Binyue", "Coolray")],
)
def test_the_shipped_table_knows_one_car_under_its_markets_names(make, one, other):
    assert shipped_table().model_named(make, one).family == shipped_table().model_named(make, other).family
