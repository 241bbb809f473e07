"""Kinds of recorded cars for which the shipped table once gave a wrong fact."""

import pytest

from tazzz_assets.listings.codes import Fuel, HybridKind
from tazzz_assets.listings.model import Car
from tazzz_assets.vehicles.facts import derive_vehicle
from tazzz_assets.vehicles.table import table_in_force


def derived(make, model, **facts):
    car = Car(platform="mobile_de", source_id="1", make=make, model=model, **({"country": "DE"} | facts))
    derive_vehicle(car, table_in_force())
    return car


def test_an_early_lynk_and_co_filed_under_em_p_is_a_plug_in():
    car = derived("Lynk & Co", "01", country="CN", model_year=2019, trim_ru="EM-P 1.5T Power Pro")
    assert (car.fuel, car.hybrid_kind) == (Fuel.HYBRID, HybridKind.PLUG_IN)


def test_a_jetta_hybrid_has_its_own_engine():
    car = derived("Volkswagen", "Jetta", year=2014, trim="1.4 TSI Hybrid", fuel=Fuel.PETROL, power_hp=170)
    assert (car.fuel, [engine.power_hp for engine in car.engines]) == (Fuel.HYBRID, [150])


@pytest.mark.parametrize(("trim", "power_hp"), [("R-Line 2.0 TDI", 150), ("R-Line 1.0 TSI", 116)])
def test_a_new_t_roc_with_an_engine_of_the_first_generation_is_of_it(trim, power_hp):
    assert derived("Volkswagen", "T-Roc", mileage_km=10, trim=trim, power_hp=power_hp).generation_code == "A1"
