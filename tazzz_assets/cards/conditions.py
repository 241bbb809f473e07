"""A filter as SQL over `parsed_cars`. Only constants are spliced; values are parameters."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from tazzz_assets.cards.query import RANGE_COLUMNS, CarFilter
from tazzz_assets.cards.text_search import Names, to_tsquery
from tazzz_assets.enrichment.spelling import canonical_make, canonical_model

# Each costs a page about 0.4 ms of planning.
MAX_ALTERNATIVES = 6

_AS_SHOWN = {"power_hp": "coalesce(power_hp, estimated_power_hp)"}


class NameSplit(NamedTuple):
    """Parts the cars that match `q` in two, by the make, model and year that it names."""

    are_named: str  # A condition that every sort's index can check.
    tsquery_of_others: str  # Over tagged_words_v1. It may match more than `q` does.


class Conditions:
    def __init__(self, wanted: CarFilter) -> None:
        self.parameters: dict[str, Any] = {}
        # The values that each expression may have, the narrowest expression first.
        self._choices: dict[str, list[str]] = {}
        for column, canonical in (("model", canonical_model), ("make", canonical_make)):
            if names := _spellings(getattr(wanted, column), canonical):
                self._choices[f"lower({column})"] = [f"lower({self._bind(name)})" for name in names]
        for column in ("body_class", "fuel", "platform"):
            if codes := getattr(wanted, column):
                self._choices[column] = [self._bind(str(code)) for code in codes]
        self._bounds = [
            f"{_AS_SHOWN.get(column, column)} {operator} {self._bind(bound)}"
            for column in RANGE_COLUMNS
            for end, operator in (("min", ">="), ("max", "<="))
            if (bound := getattr(wanted, f"{column}_{end}")) is not None
        ]
        self.q = wanted.q or ""
        # Bound last, so that the other parameters have the same names with and without it.
        self.tsquery = f"{self._bind(text)}::tsquery" if (text := to_tsquery(self.q)) else None

    def whole(self) -> str:
        return _all_of([self.without_words(), self.words()])

    def words(self) -> str | None:
        if self.tsquery:
            return f"search_words @@ {self.tsquery}"
        return "false" if self.q else None

    def without_words(self) -> str:
        return self._with_choices(self._choices)

    def alternatives(self) -> list[str]:
        """The whole, once for each value of the narrowest short list.

        Before version 17, Postgres cannot check a list inside an index and keep that index's order.
        """
        for expression, values in self._choices.items():
            if 1 < len(values) <= MAX_ALTERNATIVES:
                singly = (self._with_choices(self._choices | {expression: [value]}) for value in values)
                return [_all_of([each, self.words()]) for each in singly]
        return [self.whole()]

    def split_by(self, names: Names) -> NameSplit:
        if not names.values:
            return NameSplit("false", "NULL")
        are_named = [
            f"year = {self._bind(int(text))}" if column == "year" else f"lower({column}) = {self._bind(text)}"
            for column, text in names.values.items()
        ]
        tags = " & ".join(_lexeme(f"={column} {text}") for column, text in names.values.items())
        # The index's work grows with the commonest word that it is given; the rows decide the rest.
        others = f"{names.narrowest_tsquery} & !({tags})"
        return NameSplit(_all_of(are_named), f"{self._bind(others)}::tsquery")

    def _with_choices(self, choices: dict[str, list[str]]) -> str:
        lists = (f"{expression} IN ({', '.join(values)})" for expression, values in choices.items())
        return _all_of(["status = 'active'", *lists, *self._bounds])

    def _bind(self, value: object) -> str:
        name = f"value_{len(self.parameters)}"
        self.parameters[name] = value
        return f"%({name})s"


def _all_of(conditions: Iterable[str | None]) -> str:
    return " AND ".join(filter(None, conditions))


def _lexeme(text: str) -> str:
    return "'{}'".format(text.replace("\\", "\\\\").replace("'", "''"))


def _spellings(names: Sequence[str], canonical: Callable[[str], str | None]) -> list[str]:
    """As typed too, for a row that was written by hand."""
    both = (spelling for name in names for spelling in (name, canonical(name)) if spelling)
    return list({spelling.lower(): spelling for spelling in both}.values())
