import pytest

from tazzz_assets.listings.codes import Drive, Fuel, Gearbox, HybridKind, SteeringSide
from tazzz_assets.listings.values import (
    drive_of,
    fuel_of,
    gearbox_of,
    hybrid_fuel_of,
    hybrid_kind_of,
    number,
    steering_side_of,
)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("3.48E+01", "34.8"),
        ("3E+05", "300000"),
        ("5e-02", "0.05"),
        ("２．８万公里", "2.8"),
        ("１２４，４１３km", "124413"),
        ("93 000 км", "93000"),
        ("15.50", "15.50"),
        ("530e xDrive", "530"),
        ("1998см³", "1998"),
    ],
)
def test_a_number_is_read_and_written_out(written, expected):
    assert str(number(written)) == expected


@pytest.mark.parametrize("written", ["1e999999999", "1e-999999999", "1e" + "9" * 5000], ids=len)
def test_a_huge_exponent_is_no_number(written):
    assert number(written) is None


READERS = {
    Fuel: fuel_of,
    HybridKind: hybrid_kind_of,
    Gearbox: gearbox_of,
    Drive: drive_of,
    SteeringSide: steering_side_of,
}
LABELS = {
    Fuel.PETROL: ["Бензин", "бензин, 4.4 л", "АИ-95", "Benzin", "petrol, e10-enabled", "Gasoline"],
    Fuel.DIESEL: ["дизельное", "ДТ", "Diesel"],
    Fuel.HYBRID: ["Гибрид", "бензин, 1.8 л, гибрид", "Elektro/Benzin", "hybrid (diesel/electric)", "PHEV"],
    Fuel.ELECTRIC: ["электро", "Электричество", "Elektro", "EV"],
    Fuel.LPG: ["газ", "Autogas (LPG)"],
    Fuel.PETROL_LPG: ["газ/бензин", "бензин, 1.6 л, ГБО", "Petrol + LPG"],
    Fuel.CNG: ["Erdgas (CNG)", "газ (метан)", "Natural gas"],
    Fuel.HYDROGEN: ["Wasserstoff", "водород"],
    HybridKind.MILD: ["Mild-Hybrid", "мягкий гибрид", "MHEV"],
    HybridKind.FULL: ["Vollhybrid", "HEV"],
    HybridKind.PLUG_IN: ["hybrid (petrol/electric), plug-in hybrid", "Подключаемый гибрид"],
    HybridKind.RANGE_EXTENDER: ["последовательный гибрид", "EREV"],
    Gearbox.MANUAL: ["MT", "МКПП", "Механическая", "Schaltgetriebe", "manual gearbox", "5МТ"],
    Gearbox.AUTOMATIC: ["AT", "АКПП", "автомат", "Automatik", "6AT", "A/T"],
    Gearbox.ROBOT: ["AMT", "робот", "semi-automatic", "Halbautomatik", "automated manual", "DSG7"],
    Gearbox.CVT: ["вариатор", "автомат (вариатор)", "e-CVT"],
    Gearbox.SINGLE_SPEED: ["редуктор"],
    Drive.FRONT: ["Передний", "FWD", "Frontantrieb", "front-wheel drive"],
    Drive.REAR: ["задний привод", "RWD", "Heckantrieb"],
    Drive.ALL: ["полный", "4WD", "4х4", "Allrad", "All-wheel drive"],
    SteeringSide.LEFT: ["Левый", "LHD"],
    SteeringSide.RIGHT: ["правый руль", "Rechtslenker"],
}


@pytest.mark.parametrize("code", [code for codes in READERS for code in codes])
def test_a_code_is_read_from_itself_and_from_its_usual_labels(code):
    labels = [code.value, *LABELS[code]]
    assert {label: READERS[type(code)](label) for label in labels} == dict.fromkeys(labels, code)


@pytest.mark.parametrize("read", READERS.values())
@pytest.mark.parametrize("label", [None, "", "other", "1.8", "Газель", "бензин AT полный левый mild " * 99])
def test_an_unknown_label_gives_nothing(read, label):
    assert read(label) is None


def test_a_bare_hybrid_has_no_kind():
    assert hybrid_kind_of("гибрид") is None


def test_only_a_hybrid_has_a_hybrid_fuel():
    assert hybrid_fuel_of("Hybrid (Diesel/Elektro)") is Fuel.DIESEL
    assert hybrid_fuel_of("гибрид") is None
    assert hybrid_fuel_of("diesel") is None
