"""What a car's ruble figures depend on besides the car and the date, as one short text.

Cars that were priced alike share the text, so the few distinct ones tell whether any car is outdated.
"""

from collections.abc import Iterable
from decimal import Decimal

import msgspec
from msgspec import Struct

from tazzz_assets.money.rates import Rates

# Raise it when the same car and rates would give another result: every car is then repriced.
CALCULATION_VERSION = 1
# A smaller move of a rate is not worth rewriting every card for.
MAX_RATE_DRIFT = Decimal("0.01")


class _Basis(Struct, array_like=True):
    version: int
    import_terms: str | None  # None where neither tariffs nor market costs were used.
    rub_per_unit: dict[str, Decimal | None]  # None for a rate that was lacking.


def basis_of(rates: Rates, currencies: Iterable[str], *, is_imported: bool) -> str:
    used = {currency: _rub_per_unit(rates, currency) for currency in sorted(currencies)}
    basis = _Basis(CALCULATION_VERSION, rates.import_terms if is_imported else None, used)
    return msgspec.json.encode(basis).decode()


def is_basis_outdated(text: str | None, rates: Rates) -> bool:
    try:
        basis = msgspec.json.decode(text or "", type=_Basis)
    except msgspec.DecodeError:
        return True
    return (
        basis.version != CALCULATION_VERSION
        or basis.import_terms not in (None, rates.import_terms)
        or any(_has_drifted(used, _rub_per_unit(rates, code)) for code, used in basis.rub_per_unit.items())
    )


def _rub_per_unit(rates: Rates, currency: str) -> Decimal | None:
    rate = rates.exchange.get(currency)
    return rate.rub_per_unit if rate else None


def _has_drifted(used: Decimal | None, current: Decimal | None) -> bool:
    if used is None or current is None:
        return used != current
    return abs(used - current) > current * MAX_RATE_DRIFT
