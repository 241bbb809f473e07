"""The countries (ISO 3166-1) and currencies (ISO 4217) that exist."""

import pycountry

# It has no code in the standard, and this one is in common use.
_KOSOVO = "XK"
# The standard also lists metals, funds and units of account, in which nobody prices a car.
_NOT_MONEY = frozenset(
    {
        *("BOV", "CHE", "CHW", "CLF", "COU", "MXV", "USN", "UYI", "UYW", "XAD", "XAG", "XAU"),
        *("XBA", "XBB", "XBC", "XBD", "XDR", "XPD", "XPT", "XSU", "XTS", "XUA", "XXX"),
    }
)


def is_country(code: str) -> bool:
    return code == _KOSOVO or pycountry.countries.get(alpha_2=code) is not None


def is_currency(code: str) -> bool:
    return code not in _NOT_MONEY and pycountry.currencies.get(alpha_3=code) is not None
