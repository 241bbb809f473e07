"""Reads the numbers of a request: prices, mileages, years, ages, engine sizes, power, seats and owners."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from tazzz_assets.catalog.request.phrases import Mark, Quantity, Subject, Unit
from tazzz_assets.catalog.request.tokens import Token

FIRST_YEAR, YEARS_AHEAD = 1950, 5
MIN_LITRES, MAX_LITRES = 0.6, 8.5
# An engine of 1,950 to 2,049 cc is a "2.0".
HALF_DECILITRE_CC = 50
# A price under the first figure is in millions, and a price or a mileage under the others in thousands.
MAX_MILLIONS, MAX_THOUSANDS_RUB, MAX_THOUSANDS_KM = 30, 10_000, 500
MIN_BARE_PRICE_RUB = 100_000
# "С пробегом до 2 млн" asks for a used car at that price.
MAX_MILEAGE_KM = 500_000
MAX_COUNT = 60
MAX_BOUND = 10**12
ABOUT_SHARE, POWER_SHARE = 0.1, 0.02

_LOWER = (Mark.FROM, Mark.SINCE, Mark.NEWER)
_BOUNDS = (*_LOWER, Mark.UP_TO, Mark.OLDER, Mark.ABOUT)


class Amount(NamedTuple):
    quantity: Quantity
    low: int | None
    high: int | None
    exactly: str | None = None  # It is the number as typed, if no bound came with it.
    whole: str = ""  # It is the word that held both the number and its unit, with no bound.


@dataclass(frozen=True, slots=True)
class _Number:
    value: float
    text: str
    scale: int
    quantity: Quantity | None
    end: int  # It is the place of the token after its units.


class AmountReader:
    """A reader of one request's amounts, which marks the tokens that it uses as read."""

    def __init__(self, tokens: Sequence[Token], this_year: int) -> None:
        self._tokens, self._this_year = tokens, this_year

    def worded(self) -> Iterator[Amount]:
        """Yields the amounts that a unit, a bound or a subject tells from a model's number."""
        return self._amounts(may_be_bare=False)

    def bare(self) -> Iterator[Amount]:
        """Yields the amounts among the numbers that no name has taken."""
        return self._amounts(may_be_bare=True)

    def _amounts(self, *, may_be_bare: bool) -> Iterator[Amount]:
        for place, token in enumerate(self._tokens):
            if token.number is not None and (amount := self._amount_at(place, may_be_bare)):
                yield amount

    def _meaning(self, place: int) -> object:
        is_free = 0 <= place < len(self._tokens) and not self._tokens[place].is_read
        return self._tokens[place].meaning if is_free else None

    def _number_at(self, place: int) -> _Number | None:
        if not isinstance(value := self._meaning(place), float):
            return None
        text, scale, quantity, end = self._tokens[place].text, 1, None, place + 1
        if self._meaning(end) is Mark.DASH and isinstance(self._meaning(end + 1), Unit):
            end += 1
        while quantity is None and isinstance(unit := self._meaning(end), Unit):
            # In "гольф 7 год 2015" the word belongs to the next number.
            leads_year = unit.quantity is Quantity.YEAR and value < 100 and self._is_year_at(end + 1)
            if leads_year or (scale > 1 and unit.scale > 1):
                break
            scale, quantity, end = scale * unit.scale, unit.quantity, end + 1
        rest = self._number_at(end) if scale == 10**6 and quantity is None else None
        if rest and rest.scale == 10**3 and rest.quantity in (None, Quantity.PRICE) and rest.value < 1000:
            return _Number(value + rest.value / 1000, text, scale, Quantity.PRICE, rest.end)
        return _Number(value, text, scale, quantity, end)

    def _is_year_at(self, place: int) -> bool:
        value = self._meaning(place)
        return isinstance(value, float) and FIRST_YEAR <= value <= self._this_year + YEARS_AHEAD

    def _amount_at(self, place: int, may_be_bare: bool) -> Amount | None:
        if (first := self._number_at(place)) is None:
            return None
        bound = self._meaning(place - 1)
        if bound not in _BOUNDS or (bound is Mark.SINCE and self._guess(first) is not Quantity.YEAR):
            bound = None
        start = place - (bound is not None)
        second = self._range_end(first, bound)
        last = second or first
        end = last.end
        is_open = bound is None and not second and self._guess(first)
        if is_open and self._meaning(end) in (Mark.AND_MORE, Mark.AND_LESS):
            bound, end = Mark.FROM if self._meaning(end) is Mark.AND_MORE else Mark.UP_TO, end + 1
        quantity = last.quantity or first.quantity
        # In "камри 70 цена" and "рав 4 пробег 50000" the number before the subject is not its amount.
        may_trail = (bound or last.scale > 1) and not isinstance(self._meaning(end + 1), (float, Mark))
        for at in (start - 1, end) if may_trail else (start - 1,):
            named = self._subject_at(at)
            if named and quantity in (None, named) and self._fits(last, named):
                quantity, start, end = named, min(start, at), max(end, at + 1)
                break
        if quantity is None:
            guess = self._guess(first if last.scale == 1 else last)
            if bound in (Mark.NEWER, Mark.OLDER):
                quantity = Quantity.YEAR
            elif bound or last.scale > 1:
                quantity = Quantity.YEAR if guess is Quantity.YEAR else Quantity.PRICE
            elif second or may_be_bare:
                quantity = guess
        if quantity is Quantity.FOREIGN_PRICE:
            # The numbers become words, so that no later pass reads them as rubles.
            for token in self._tokens[place:end]:
                token.meaning = token.meaning if token.number is None else None
        if quantity is None or quantity is Quantity.FOREIGN_PRICE or not self._fits(last, quantity):
            return None
        for token in self._tokens[start:end]:
            token.is_read = True
        amount = self._amount(quantity, bound, first, second)
        return amount if bound or second else amount._replace(whole=self._tokens[place].whole)

    def _subject_at(self, place: int) -> Quantity | None:
        """Returns what a word says the number beside it measures. The L of "Xingyue L 2.0" says nothing."""
        meaning = self._meaning(place)
        return (
            meaning.quantity
            if isinstance(meaning, (Subject, Unit)) and self._tokens[place].text[2:]
            else None
        )

    def _range_end(self, first: _Number, bound: object) -> _Number | None:
        """Returns the second number of "2-3 млн" or "от 2 до 3 млн", but not of "от 2019 до 3 млн"."""
        joint = self._meaning(first.end)
        if not (joint is Mark.DASH or (joint is Mark.UP_TO and bound in _LOWER)):
            return None
        if (second := self._number_at(first.end + 1)) is None:
            return None
        if self._guess(first) is Quantity.YEAR and second.scale == 1:
            is_short = len(second.text) == 2 and second.value >= first.value % 100
            is_year = self._guess(second) is Quantity.YEAR or (is_short and second.quantity is None)
            return second if is_year else None
        is_alike = first.quantity in (None, second.quantity) and self._guess(first) is not Quantity.YEAR
        return second if is_alike and (first.scale, self._guess(second)) != (1000, Quantity.YEAR) else None

    def _guess(self, number: _Number) -> Quantity | None:
        """Returns what a number measures by its own looks."""
        if number.quantity or number.scale > 1:
            return number.quantity or Quantity.PRICE
        if "." in number.text:
            is_litres = len(number.text) == 3 and self._fits(number, Quantity.DISPLACEMENT)
            return Quantity.DISPLACEMENT if is_litres else None
        if FIRST_YEAR <= number.value <= self._this_year + YEARS_AHEAD:
            return Quantity.YEAR
        return Quantity.PRICE if number.value >= MIN_BARE_PRICE_RUB and len(number.text) < 10 else None

    def _fits(self, number: _Number, quantity: Quantity) -> bool:
        value = number.value * number.scale
        match quantity:
            case Quantity.YEAR:
                return value.is_integer() and (value < 100 or FIRST_YEAR <= value < 2100)
            case Quantity.DISPLACEMENT:
                return MIN_LITRES <= value <= MAX_LITRES or MIN_LITRES <= value / 1000 <= MAX_LITRES
            case Quantity.MILEAGE:
                is_year = self._guess(number) is Quantity.YEAR
                return number.quantity is quantity or (value < MAX_MILEAGE_KM and not is_year)
            case Quantity.SEATS | Quantity.OWNERS:
                return value <= MAX_COUNT
            case Quantity.POWER:
                return value > MAX_COUNT / 2
            case _:
                return True

    def _amount(self, quantity: Quantity, bound: object, first: _Number, second: _Number | None) -> Amount:
        if second:
            if first.scale == 1 and first.value <= second.value:
                first = replace(first, scale=second.scale, quantity=second.quantity)
            low, high = sorted(self._value(each, quantity, second) for each in (first, second))
            return self._widened(quantity, low, high)
        value = self._value(first, quantity, first)
        if quantity is Quantity.YEAR and self._is_age(first) and bound in (Mark.FROM, Mark.UP_TO):
            bound = Mark.OLDER if bound is Mark.FROM else Mark.NEWER
        if bound is Mark.ABOUT and quantity in (Quantity.PRICE, Quantity.MILEAGE, Quantity.POWER):
            return Amount(quantity, round(value * (1 - ABOUT_SHARE)), round(value * (1 + ABOUT_SHARE)))
        if bound in _LOWER:
            return self._widened(quantity, value, None)
        # A price or a mileage without a bound is the most that a buyer will take.
        if bound in (Mark.UP_TO, Mark.OLDER) or quantity in (
            Quantity.PRICE,
            Quantity.MILEAGE,
            Quantity.OWNERS,
        ):
            return self._widened(quantity, None, value)
        slack = round(value * POWER_SHARE) if quantity is Quantity.POWER else 0
        return self._widened(quantity, value - slack, value + slack)._replace(exactly=first.text)

    def _is_age(self, number: _Number) -> bool:
        has_age_unit = self._tokens[number.end - 1].text == "лет"
        return number.value < 100 and (has_age_unit or len(number.text) == 1 or number.text.isalpha())

    def _value(self, number: _Number, quantity: Quantity, last: _Number) -> int:
        """Returns the number in the filter's unit. `last` is the one of its range that has the unit."""
        value = number.value * number.scale
        if quantity is Quantity.YEAR and value < 100:
            if self._is_age(last):
                return self._this_year - int(value)
            value += 2000 if 2000 + value <= self._this_year + YEARS_AHEAD else 1900
        elif quantity is Quantity.DISPLACEMENT and value <= MAX_LITRES:
            value *= 1000
        elif quantity is Quantity.PRICE and number.scale == 1 and value < MAX_THOUSANDS_RUB:
            value *= 10**6 if value < MAX_MILLIONS else 10**3
        elif quantity is Quantity.MILEAGE and not last.quantity and value < MAX_THOUSANDS_KM:
            value *= 1000
        return min(round(value), MAX_BOUND)

    @staticmethod
    def _widened(quantity: Quantity, low: int | None, high: int | None) -> Amount:
        if quantity is Quantity.DISPLACEMENT:
            low, high = low and max(low - HALF_DECILITRE_CC, 0), high and high + HALF_DECILITRE_CC - 1
        return Amount(quantity, low, high)
