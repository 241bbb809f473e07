from copy import copy

import pytest

from tazzz_assets.listings.codes import Drive, Fuel, HybridKind
from tazzz_assets.listings.derived import IMPLIED_COLUMNS, lift_derived_facts
from tazzz_assets.listings.model import Car, Correction
from tazzz_assets.vehicles.facts import derive_vehicle
from tazzz_assets.vehicles.table import VehicleFile, VehicleTable

TEXT = """
make Hyundai
model Elantra | sedan C
  gen AD | 2015-2020.03 CN:2016-2021 | 6
    KR diesel 1582cc 136hp
  gen CN7 | 2020.04- | 7, 7세대
    KR petrol 1598cc 123hp | G4FM
    KR petrol 1591cc turbo 204hp | G4FJ
    KR petrol 1998cc turbo 280hp named | N
    KR petrol full 1580cc 105hp motor=44 30min=20 system=141
    CN petrol 1497cc 115hp
model Avante | family=Elantra
make Tesla | electric
model Model 3 | sedan D
    * 2019- electric motor=264 30min=120 rwd
    * 2019- electric motor=450 awd | Long Range
    * 2019- electric motor=490 awd | Long Range Performance
make Nissan
model Note
    * 2020- petrol range_extender 82hp motor=116
make BMW
model 5 Series | sedan E
    KR 2021- petrol mild 1998cc 252hp motor=11 badge=30
    KR 2021- petrol plug_in 1998cc 184hp motor=113 badge=30
    KR 2021- diesel mild 1995cc 190hp badge=20
    KR 2021- electric motor=340 badge=40
"""
TABLE = VehicleTable([VehicleFile("test.txt", TEXT)])
FIVE = {"make": "BMW", "model": "5 Series"}
TESLA = {"make": "Tesla", "model": "Model 3"}


def derived(**facts):
    usual = {"make": "Hyundai", "model": "Avante", "country": "KR", "year": 2022}
    stated = Car(platform="encar", source_id="1", **(usual | facts))
    car = copy(stated)
    derive_vehicle(car, TABLE)
    again = copy(car)
    derive_vehicle(again, TABLE)
    assert again == car
    lift_derived_facts(again)
    assert [getattr(again, each) for each in IMPLIED_COLUMNS] == [
        getattr(stated, each) for each in IMPLIED_COLUMNS
    ]
    return car


def test_a_model_has_its_family_and_an_unknown_one_is_its_own():
    cars = derived(), derived(model="Pony"), derived(model=None)
    assert [(car.model_family, car.size_class) for car in cars] == [
        ("Hyundai Elantra", "C"),
        ("Hyundai Pony", None),
        (None, None),
    ]


@pytest.mark.parametrize(
    ("facts", "code"),
    [
        ({"year": 2018, "generation": "GT"}, "AD"),
        ({"year": 2020}, None),
        ({"year": 2020, "month": 6}, "CN7"),
        ({"year": 2020, "fuel": Fuel.DIESEL}, "AD"),
        ({"year": 2020, "model_original": "더 뉴 아반떼 (CN7)"}, "CN7"),
        ({"year": 2020, "generation": "7"}, "CN7"),
        ({"year": 2020, "trim": "7 мест"}, None),
        ({"year": 2021, "generation": "AD"}, "AD"),
        ({"year": 2026, "generation": "AD"}, "CN7"),
        ({"year": 2021, "country": "CN"}, None),
        ({"year": 2010}, None),
        ({"year": None, "mileage_km": 10}, "CN7"),
        ({"year": None, "mileage_km": 90_000}, None),
        ({"year": None, "generation": "7세대"}, "CN7"),
    ],
)
def test_the_generation_is_named_or_the_only_one_that_fits(facts, code):
    assert derived(**facts).generation_code == code


@pytest.mark.parametrize(
    ("facts", "powers_hp"),
    [
        ({}, [123, 204, 105]),
        ({"fuel": Fuel.PETROL}, [123, 204]),
        ({"fuel": Fuel.PETROL, "displacement_cc": 1598}, [123]),
        ({"fuel": Fuel.PETROL, "engine_code": "G4FJ"}, [204]),
        ({"trim": "1.6 터보"}, [204]),
        ({"trim": "2.0 N"}, [280]),
        ({"trim": "2.0"}, []),
        ({"trim": "1.6 GTe", "fuel": Fuel.LPG, "displacement_cc": 1598}, [123]),
        ({"power_hp": 280}, [280]),
        ({"power_hp": 141}, [105]),
        ({"power_hp": 170}, []),
        ({"country": "CN"}, [115]),
        ({"country": "DE"}, []),
        ({"country": "DE", "power_hp": 141}, [105]),
        (FIVE | {"trim": "530i"}, [252]),
        (FIVE | {"trim": "530e"}, [184]),
        (FIVE | {"trim": "540i"}, []),
        (FIVE | {"trim": "2.0"}, [252, 184, 190]),
        (FIVE | {"trim": "520d", "year": 2020}, [190]),
        (FIVE | {"trim": "520d", "year": 2019}, []),
        (TESLA | {"drive": Drive.REAR}, [264]),
        (TESLA | {"power_hp": 120}, [264]),
        (TESLA | {"trim": "Long Range AWD"}, [450]),
        (TESLA | {"trim": "Long Range Performance"}, [490]),
    ],
)
def test_engines_fit_unless_the_car_speaks_against_them(facts, powers_hp):
    assert [each.power_hp or each.motor_hp for each in derived(**facts).engines or ()] == powers_hp


@pytest.mark.parametrize(
    ("facts", "implied"),
    [
        ({}, {"displacement_cc": 1600, "is_displacement_nominal": True}),
        ({"country": "CN"}, {"fuel": "petrol", "displacement_cc": 1497, "is_displacement_nominal": False}),
        ({"country": "CN", "fuel": Fuel.PETROL, "displacement_cc": 1500}, {}),
        (
            {"trim": "하이브리드", "fuel": Fuel.PETROL, "displacement_cc": 1580},
            {"fuel": "hybrid", "hybrid_kind": "full", "hybrid_fuel": "petrol", "power_30min_hp": 20},
        ),
        ({"model": "Pony", "trim": "1.0 Hybrid", "fuel": Fuel.PETROL, "displacement_cc": 999}, {}),
        ({"model": "Pony", "trim": "Hybrid", "fuel": Fuel.PETROL, "year": 2014}, {"fuel": "hybrid"}),
        (
            {"model": "Pony", "trim": "PHEV", "fuel": Fuel.PETROL},
            {"fuel": "hybrid", "hybrid_kind": "plug_in"},
        ),
        (
            {"make": "Nissan", "model": "Note", "fuel": Fuel.HYBRID, "hybrid_kind": HybridKind.FULL},
            {"hybrid_kind": "range_extender", "hybrid_fuel": "petrol"},
        ),
        ({"make": "Xpeng", "model": "P7", "trim": "625E"}, {}),
        (TESLA | {"trim": "2.0 75D"}, {"fuel": "electric"}),
        (TESLA | {"model": "Roadster", "fuel": Fuel.PETROL}, {"fuel": "electric"}),
        (TESLA | {"drive": Drive.REAR, "fuel": Fuel.ELECTRIC}, {"power_30min_hp": 120}),
        (TESLA | {"drive": Drive.REAR, "fuel": Fuel.ELECTRIC, "power_30min_hp": 76.0}, {}),
        (
            FIVE | {"trim": "520d", "fuel": Fuel.HYBRID, "displacement_cc": 1995},
            {"fuel": "diesel", "hybrid_kind": "mild"},
        ),
        (
            {
                "model": "Pony",
                "fuel": Fuel.HYBRID,
                "hybrid_kind": HybridKind.MILD,
                "hybrid_fuel": Fuel.PETROL,
            },
            {"fuel": "petrol"},
        ),
        (TESLA | {"fuel": Fuel.PETROL, "corrections": {"fuel": Correction("petrol")}}, {}),
        ({"corrections": {"displacement_cc": Correction(None)}}, {}),
    ],
)
def test_what_is_implied_is_filled_in_and_marked(facts, implied):
    car = derived(**facts)
    assert {column: mark.value for column, mark in (car.derived_facts or {}).items()} == implied
    assert {column: getattr(car, column) for column in implied} == implied


@pytest.mark.parametrize(
    ("trim", "fuel", "expected_cc"),
    [
        ("2.2 디젤", None, 2200),
        ("1.6 하이브리드", Fuel.HYBRID, 1600),
        ("380TSI 2.0T", None, 2000),
        *((trim, Fuel.PETROL, None) for trim in ("45 TFSI", "28T", "530Li", "2.5톤", "1.5吨", "0.1", "9.9")),
        ("Pro 2.0", Fuel.ELECTRIC, None),
    ],
)
def test_only_litres_in_a_trim_are_a_displacement(trim, fuel, expected_cc):
    assert derived(model="Pony", trim=trim, fuel=fuel).displacement_cc == expected_cc
