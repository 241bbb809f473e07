from datetime import date
from decimal import Decimal

import pytest

from resources.errors import OperatorError
from tazzz_assets.listings.codes import BodyClass, Fuel, HybridKind, PriceKind, YearBasis
from tazzz_assets.listings.model import Engine
from tazzz_assets.money.export_rules import ExportRule, load_export_rules
from tazzz_assets.money.rates import is_basis_outdated
from tests.tazzz_assets.money.priced import priced, rates_on

RATES = {"EUR": "90", "USD": "80", "KRW": "0.05", "CNY": "11"}
EU = {"country": "IT", "price_currency": "EUR", "displacement_cc": 1900}
KOREA = {"country": "KR", "price_currency": "KRW", "price_amount": Decimal(80_000_000)}
REGISTERED = {"year_basis": YearBasis.REGISTRATION}
MILD = Engine(fuel=Fuel.PETROL, hybrid_kind=HybridKind.MILD, power_hp=150)
SIZES = [Engine(fuel=Fuel.PETROL, displacement_cc=cc, power_hp=150) for cc in (1999, 2497, 3470)]


@pytest.mark.parametrize(
    ("facts", "is_restricted", "causes"),
    [
        (EU | {"price_amount": Decimal(50_000)}, False, []),
        (EU | {"displacement_cc": 1901, "price_amount": Decimal(50_001)}, True, ["price", "displacement"]),
        (EU | {"price_amount": Decimal(59_500), "net_price_amount": Decimal(50_000)}, False, []),
        (EU | {"fuel": Fuel.ELECTRIC, "displacement_cc": None}, True, ["electrified"]),
        (EU | {"fuel": Fuel.HYBRID, "displacement_cc": None}, True, ["electrified"]),
        (EU | {"hybrid_kind": HybridKind.MILD}, True, ["electrified"]),
        (EU | {"engines": [MILD]}, None, ["electrified"]),
        (EU | {"engines": [MILD, Engine(fuel=Fuel.PETROL, power_hp=150)]}, False, []),
        (EU | {"displacement_cc": None}, None, ["displacement"]),
        (KOREA | {"displacement_cc": 2000, "is_displacement_nominal": True}, False, []),
        (KOREA | {"fuel": Fuel.ELECTRIC}, False, []),
        (KOREA | {"price_amount": Decimal(80_000_001)}, True, ["price"]),
        (KOREA | {"price_kind": PriceKind.LEASE}, None, ["price"]),
        (KOREA | {"price_kind": PriceKind.LEASE, "displacement_cc": 2151}, True, ["displacement"]),
        (KOREA | {"body_class": BodyClass.TRUCK, "displacement_cc": 2497}, True, ["displacement"]),
        (KOREA | {"displacement_cc": None, "engines": SIZES}, None, ["displacement"]),
        (KOREA | {"displacement_cc": None, "engines": SIZES[1:]}, True, ["displacement"]),
        (REGISTERED | {"year": 2026, "month": 2}, True, ["recent_registration"]),
        (REGISTERED | {"year": 2026, "month": 1}, False, []),
        ({"year": 2026, "month": 1}, None, ["recent_registration"]),
        ({"year": None, "model_year": 2025, "mileage_km": 100}, True, ["unregistered"]),
        ({"year": None, "model_year": 2025}, None, ["recent_registration"]),
        ({"year": None, "model_year": 2024}, False, []),
        ({"country": "RU", "displacement_cc": 5000}, False, []),
        ({"country": "AE"}, None, []),
    ],
)
def test_a_car_is_restricted_by_its_countrys_rules(facts, is_restricted, causes):
    car = priced(rates=RATES, **facts)
    found = car.landing.restrictions
    assert (car.is_export_restricted, [each.cause for each in found]) == (is_restricted, causes)
    assert all(each.is_certain == bool(is_restricted) for each in found)


def test_a_rule_holds_from_its_first_day_through_its_last():
    rules = [ExportRule(["CN"], date(2026, 8, 1), date(2026, 8, 31), over_cc=1000)]
    cars = [priced(day, rules=rules) for day in ("2026-07-31", "2026-08-01", "2026-08-31", "2026-09-01")]
    assert [(car.is_export_restricted, str(car.price_valid_until)) for car in cars] == [
        (False, "2026-07-31"),
        (True, "2026-08-31"),
        (True, "2026-08-31"),
        (False, "2026-12-31"),
    ]


def test_a_new_rule_outdates_also_a_car_without_a_landed_price():
    basis = priced(power_hp=None).price_basis
    assert not is_basis_outdated(basis, rates_on())
    assert is_basis_outdated(basis, rates_on(rules=[ExportRule(["CN"], date(2026, 1, 1), over_cc=1000)]))


@pytest.mark.parametrize(
    ("line", "cause"),
    [("over_price = 5", "go together"), ("last_day = 2020-01-01", "before first_day"), ("cc = 1", "unknown")],
)
def test_a_malformed_rule_is_refused(tmp_path, line, cause):
    (tmp_path / "rules.toml").write_text(f'[[rule]]\nmarkets = ["KR"]\nfirst_day = 2026-01-01\n{line}')
    with pytest.raises(OperatorError, match=cause):
        load_export_rules(tmp_path / "rules.toml")
