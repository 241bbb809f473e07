"""The units that a heading (`Пробег, тыс. км`) or a cell (`1,2 млн ₽`) may name."""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple


def lookup(spellings: dict[str, str]) -> dict[str, str]:
    """Turns `{meaning: "one spelling|another"}` into `{spelling: meaning}`."""
    return {spelling: meaning for meaning, known in spellings.items() for spelling in known.split("|")}


CURRENCIES = lookup(
    {
        "RUB": "rub|rur|₽|р|p|руб|рубль|рубля|рублей|рубли|рублях|ruble|rubles|roubles",
        "USD": "usd|$|долл|доллар|доллара|долларов|доллары|долларах|dollar|dollars",
        "EUR": "eur|€|евро|euro|euros",
        "KRW": "krw|₩|원|вон|вона|воны|вонах|won",
        "CNY": "cny|rmb|¥|元|юань|юаня|юаней|юани|юанях|yuan",
        "JPY": "jpy|иен|иена|иены|иенах|йен|йена|йены|yen",
        "GBP": "gbp|£",
        "KZT": "kzt|₸|тенге",
        "BYN": "byn",
        "AED": "aed",
    }
)
_SCALES = lookup(
    {
        "1000": "тыс|тысяч|тысяча|тысячи|тысячах|т|к|k|thousand|thousands",
        "10000": "万|만",
        "1000000": "млн|миллион|миллиона|миллионов|миллионах|mln|million|millions",
    }
)
_MEASURES = CURRENCIES | lookup(
    {
        "km": "km|kms|км|километров|километрах|kilometres|kilometers|公里",
        "mi": "mi|mile|miles|миль|мили|милях",
        "l": "l|л|литр|литра|литров|литры|литрах|litre|litres|liter|liters",
        "cc": "cc|ccm|cm3|см3|кубсм|смкуб|ml|мл",
        "hp": "hp|ps|лс",
        "kw": "kw|квт",
        "kwh": "kwh|квтч",
        "year": "г|год|года|гв",
        "count": "шт|мес|мест|места|дв|владелец|владельца|владельцев",
    }
)
_PREPOSITIONS = frozenset({"в", "in"})
_WORD = re.compile(r"[₽$€₩¥£₸万만]|[^\W_]+")
_MAX_UNIT_WORDS = 5

# How many of the stored unit one of the named unit is.
FACTORS = {"mi": Decimal("1.609344"), "kw": Decimal("1.35962"), "l": Decimal(1000)}


class Unit(NamedTuple):
    scale: int | None = None
    measure: str | None = None  # A currency's code, or a key such as "km".


def words_of(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold().replace("ё", "е"))


@lru_cache(maxsize=1024)
def unit_of(text: str) -> Unit | None:
    """None for anything but a scale, a measure or both. Empty text is a unit that says nothing."""
    # Each meaning once: `price_eur` may have `€` in a row of units under it.
    words = list({_MEASURES.get(word, word): word for word in words_of(text)}.values())
    if len(words) > _MAX_UNIT_WORDS:
        return None
    if words and words[0] in _PREPOSITIONS:
        del words[0]
    scale = int(_SCALES[words.pop(0)]) if words and words[0] in _SCALES else None
    if not words:
        return Unit(scale)
    measure = _MEASURES.get("".join(words))  # Joined, so that "л. с." is "лс".
    return Unit(scale, measure) if measure else None
