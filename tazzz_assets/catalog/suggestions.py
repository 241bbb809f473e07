"""Completes what a visitor is typing with makes, models and generations, each with its count of cars."""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from msgspec import Meta, Struct

from tazzz_assets.catalog.columns import Mask
from tazzz_assets.catalog.filters import MAX_TEXT_CHARS, filter_key
from tazzz_assets.catalog.index import MODEL_OF_MAKE, ColumnIndex
from tazzz_assets.catalog.query import CarFilter
from tazzz_assets.catalog.request.lexicon import Lexicon, Name, lexicon_of
from tazzz_assets.catalog.request.reading import read_request
from tazzz_assets.catalog.request.spelling import in_other_layout, latin_codes
from tazzz_assets.catalog.request.tokens import folded
from tazzz_assets.vehicles.model import Make, Model, name_key
from tazzz_assets.vehicles.table import table_in_force

MAX_SUGGESTIONS = 10
# So many of the last words may be the beginning of a name.
MAX_TYPED_WORDS = 3

Kind = Literal["make", "model", "generation"]


class Suggestion(Struct, gc=False):
    value: Annotated[str, Meta(description="The completed text, to give as q.")]
    count: Annotated[int, Meta(description="The total of GET /cars with that q and the other filters.")]
    label: str
    kind: Kind


class _Completion(NamedTuple):
    value: str
    label: str
    kind: Kind


def suggest(index: ColumnIndex, wanted: CarFilter, limit: int) -> list[Suggestion]:
    """Returns the completions of `wanted.q` under the other filters, the commonest first."""
    others = index.is_live.copy()
    for name, mask in index.masks(wanted).items():
        if name != "q":
            others &= mask
    completer = _Completer(index, others, lexicon_of(table_in_force()))
    found: dict[str, Suggestion] = {}
    for value, label, kind in completer.completions((wanted.q or "").split(), limit):
        is_new = label not in found and len(value) <= MAX_TEXT_CHARS
        if is_new and (count := int(np.count_nonzero(completer.passing(value)))):
            found[label] = Suggestion(value, count, label, kind)
    return sorted(found.values(), key=lambda each: (-each.count, each.label))[:limit]


class _Completer:
    def __init__(self, index: ColumnIndex, others: Mask, lexicon: Lexicon) -> None:
        self._index, self._others, self._lexicon = index, others, lexicon

    def passing(self, q: str) -> Mask:
        return self._others & self._index.masks(CarFilter(q=q))["q"] if q else self._others

    def completions(self, words: list[str], limit: int) -> Iterator[_Completion]:
        """Yields the names that the last words begin, then what may follow the name that is typed in full."""
        has_any = False
        for start in range(max(len(words) - MAX_TYPED_WORDS, 0), len(words)):
            head, tail = " ".join(words[:start]), folded(" ".join(words[start:]))
            for typed in (tail, in_other_layout(tail)):
                if not has_any:
                    for completion in self._begun(head, typed, limit):
                        has_any = True
                        yield completion
        text = " ".join(words)
        # The `с` of `киа с` begins a name here, though a finished request would drop it as small talk.
        is_unfinished = bool(words) and len(words[-1]) == 1 and not words[-1].isascii()
        if not words or not (is_unfinished or read_request(text).words):
            yield from self._following(text, limit, names_itself=not has_any)

    def _begun(self, head: str, typed: str, limit: int) -> Iterator[_Completion]:
        understood = read_request(head).understood if head else {}
        is_alternative = folded(head).endswith((",", " или"))
        if "model" in understood and not is_alternative:
            yield from self._generations(head, understood, typed)
        elif names := self._lexicon.starting_with(typed):
            makes = () if is_alternative else understood.get("make", ())
            own = [each for each in names if not makes or (isinstance(each, Model) and each.make in makes)]
            if own:
                among = self._others if is_alternative else self.passing(head)
                yield from self._commonest(head, own, among, limit, has_make=len(makes) == 1)

    def _following(self, text: str, limit: int, *, names_itself: bool) -> Iterator[_Completion]:
        understood = read_request(text).understood if text else {}
        makes, table = understood.get("make", ()), self._lexicon.table
        if names_itself and ("model" in understood or len(makes) == 1):
            kinds: list[Kind] = ["make", "model", "generation"]
            named = [kind for kind in kinds if kind in understood]
            yield _Completion(text, " ".join(understood[kind][0] for kind in named), named[-1])
        if "model" in understood:
            yield from self._generations(text, understood, "")
        elif len(makes) == 1:
            models = list[Name](table.makes[name_key(makes[0])].models.values())
            yield from self._commonest(text, models, self.passing(text), limit, has_make=True)
        elif names_itself and not makes:
            every = list[Name](dict.fromkeys(table.makes.values()))
            yield from self._commonest(text, every, self.passing(text), limit, has_make=False)

    def _generations(self, head: str, understood: Any, typed: str) -> Iterator[_Completion]:
        table = self._lexicon.table
        model = table.model_named(understood["make"][0], understood["model"][0])
        if model is None or "generation" in understood:
            return
        beginnings = (name_key(typed), *latin_codes(typed))
        for each in table.generations_of(model):
            if any(key.startswith(beginnings) for key in each.keys):
                yield _Completion(
                    f"{head} {each.code}", f"{model.make} {model.name} {each.code}", "generation"
                )

    def _commonest(
        self, head: str, names: list[Name], among: Mask, limit: int, *, has_make: bool
    ) -> Iterator[_Completion]:
        """Yields the names with the most cars, a family under one of its names."""
        codes = self._index.dictionaries[MODEL_OF_MAKE]
        by_code = np.bincount(self._index.columns[MODEL_OF_MAKE].values.compress(among), minlength=len(codes))
        counts: Counter[Any] = Counter()
        for code in np.flatnonzero(by_code).tolist():
            pair: Any = codes.keys_by_code[code]
            counts[pair] += by_code.item(code)
            counts[pair[0]] += by_code.item(code)

        def own_count(name: Name) -> int:
            is_make = isinstance(name, Make)
            return counts[filter_key(name.name) if is_make else _pair(name)]

        by_family: dict[object, tuple[int, Name]] = {}
        for name in sorted(names, key=own_count, reverse=True):
            members = [name] if isinstance(name, Make) else self._lexicon.table.families[name.family]
            by_family.setdefault(members[0], (sum(map(own_count, members)), name))
        for count, name in sorted(by_family.values(), key=lambda each: -each[0])[:limit]:
            label = name.name if isinstance(name, Make) else f"{name.make} {name.name}"
            if count:
                value = f"{head} {name.name if has_make else label}".strip()
                yield _Completion(value, label, "make" if isinstance(name, Make) else "model")


def _pair(model: Any) -> tuple[str, str]:
    return filter_key(model.make), filter_key(model.name)
