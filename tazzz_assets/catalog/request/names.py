"""Reads the makes, models and generations of a request, as the vehicles of which any one will do."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from tazzz_assets.catalog.request.conditions import Condition, HasWords, Passes, all_of, any_of
from tazzz_assets.catalog.request.lexicon import MAX_NAME_WORDS, Lexicon, Match, Name
from tazzz_assets.catalog.request.phrases import Mark, Value
from tazzz_assets.catalog.request.tokens import MAX_GUESSES, Token
from tazzz_assets.catalog.words import any_spelling, exact_words, search_words
from tazzz_assets.listings.scripts import has_foreign
from tazzz_assets.vehicles.model import Make, Model

MIN_TELLING_CHARS, MIN_LISTED_CHARS = 3, 6
# Each one costs passes over the index.
MAX_VEHICLES = 8

_TWO_OF_A_SERIES = re.compile(r"([^\W\d]{1,3})\d+ \1\d+")


@dataclass
class WantedVehicle:
    make: Make | None = None
    models: list[Model] = field(default_factory=list)  # Several makes may use one name.
    generations: list[str] = field(default_factory=list)
    make_tokens: Sequence[Token] = ()
    model_tokens: Sequence[Token] = ()
    generation_token: Token | None = None


class NameReader:
    """A reader of one request's names, which marks the tokens that it uses as read."""

    def __init__(self, tokens: Sequence[Token], lexicon: Lexicon) -> None:
        self._tokens, self._lexicon = tokens, lexicon
        self._vehicles: list[WantedVehicle] = []
        self._guesses_left = MAX_GUESSES

    def read(self) -> list[WantedVehicle]:
        follows_or = is_excluded = False
        for place, token in enumerate(self._tokens):
            if token.is_read or token.is_decimal:
                continue
            if len(self._vehicles) > MAX_VEHICLES:
                break
            # No filter excludes a name, and "кроме бмв" must not find BMWs.
            if not is_excluded:
                self._read_at(place, follows_or or self._continues_series(place))
            follows_or = not token.is_read and (token.meaning is Mark.OR or token.text == "и")
            is_excluded = token.meaning is Mark.NOT
        return self._vehicles

    def _continues_series(self, place: int) -> bool:
        """Tells whether a word is like the model just before it, as in "х3 х5", which needs no "или"."""
        if not (self._vehicles and self._vehicles[-1].model_tokens):
            return False
        before, token = self._vehicles[-1].model_tokens[-1], self._tokens[place]
        is_next = before is self._tokens[place - 1]
        return is_next and bool(_TWO_OF_A_SERIES.fullmatch(f"{before.text} {token.text}"))

    def _read_at(self, place: int, follows_or: bool) -> bool:
        last = self._vehicles[-1] if self._vehicles else WantedVehicle()
        # In "ауди а6 или а7" a model follows, though A7 may be a generation too.
        is_generation_first = follows_or == bool(last.generations)
        if is_generation_first and self._read_generation(place, last):
            return True
        if self._read_name(place, last, follows_or, is_guess=False):
            return True
        if follows_or and self._read_generation(place, last):
            return True
        if not last.models and self._read_generation_code(place, last):
            return True
        if self._tokens[place].meaning or not self._guesses_left:
            return False
        self._guesses_left -= 1
        return self._read_name(place, last, follows_or, is_guess=True)

    def _read_name(self, place: int, last: WantedVehicle, follows_or: bool, *, is_guess: bool) -> bool:
        own = last.make or (self._lexicon.make_of(last.models[0]) if last.models else None)
        takes_model = follows_or or not last.models or not (last.make or is_guess)
        match = self._match(place, own, takes_model=takes_model, is_guess=is_guess)
        if match is None:
            return False
        tokens = self._tokens[place : place + match.length]
        make = next((name for name in match.names if isinstance(name, Make)), None)
        models = [name for name in match.names if isinstance(name, Model)]
        if make and make is last.make and not follows_or:
            models = []
        of_own = [model for model in models if own and model.make == own.name] or [
            model for model in models if own and self._is_of_group(model, own)
        ]
        if of_own and (follows_or or not last.models):
            vehicle = self._begin(last.make) if last.models else last
            vehicle.make_tokens, vehicle.models, vehicle.model_tokens = last.make_tokens, of_own, tokens
        elif make:
            if not self._read_make(make, tokens, place + match.length, last, follows_or):
                return False
        elif not self._vehicles or self._is_listed(tokens[0].text, last, match, follows_or):
            self._vehicles.append(WantedVehicle(models=list(dict.fromkeys(models)), model_tokens=tokens))
        else:
            return False
        for token in tokens:
            token.is_read, token.is_guess = True, match.is_guess
        return True

    def _read_make(
        self, make: Make, tokens: Sequence[Token], end: int, last: WantedVehicle, follows_or: bool
    ) -> bool:
        following = self._match(end, make, takes_model=True, is_guess=False)
        has_model = following and any(self._is_of_group(name, make) for name in following.names)
        # "Газ" is a fuel and "джип" a body, unless a model follows.
        if len(tokens) == 1 and tokens[0].meaning and not has_model:
            return False
        if not follows_or and last.make is make:
            return True
        if not follows_or and last.models and not has_model:
            # The make follows its model, as in "х5 бмв". Another make's name there is a trim, such as Smart.
            if last.make or not (own := [model for model in last.models if self._is_of_group(model, make)]):
                return False
            last.make, last.make_tokens, last.models = make, tokens, own
        elif not follows_or and last.make and not last.models and last.make.group == make.group:
            last.make, last.make_tokens = make, tokens
        else:
            self._begin(make).make_tokens = tokens
        return True

    def _read_generation(self, place: int, last: WantedVehicle) -> bool:
        token = self._tokens[place]
        if not last.models or isinstance(token.meaning, Mark):
            return False
        if not (generations := self._lexicon.generations(last.models, token.text)):
            return False
        last.generations = list(dict.fromkeys([*last.generations, *(each.code for each in generations)]))
        last.generation_token, token.is_read = token, True
        return True

    def _read_generation_code(self, place: int, last: WantedVehicle) -> bool:
        token = self._tokens[place]
        if token.meaning or not (found := self._lexicon.by_generation_code(token.text, last.make)):
            return False
        vehicle = last if last.make else self._begin(None)
        vehicle.models = list(dict.fromkeys(model for model, _ in found))
        vehicle.generations = list(dict.fromkeys(generation.code for _, generation in found))
        vehicle.generation_token, token.is_read = token, True
        return True

    def _is_listed(self, word: str, last: WantedVehicle, match: Match, follows_or: bool) -> bool:
        """Tells whether another make's model is one of a list, as in "камри соната", and no trim or city."""
        is_plain_name = len(word) >= MIN_LISTED_CHARS and not (word.isascii() or match.is_guess or last.make)
        return (follows_or or is_plain_name) and (word.isascii() or not self._lexicon.is_ordinary(word))

    def _begin(self, make: Make | None) -> WantedVehicle:
        self._vehicles.append(WantedVehicle(make))
        return self._vehicles[-1]

    def _is_of_group(self, name: Name, make: Make) -> bool:
        return isinstance(name, Model) and self._lexicon.make_of(name).group == make.group

    def _match(self, place: int, own: Make | None, *, takes_model: bool, is_guess: bool) -> Match | None:
        """Returns the name at a place. A number, a letter or a phrase is a model only after its make."""
        tokens: list[Token] = []
        for token in self._tokens[place : place + MAX_NAME_WORDS]:
            if token.is_read or token.is_decimal or token.meaning is Mark.OR or (is_guess and token.meaning):
                break
            tokens.append(token)
        if not tokens or tokens[0].meaning is Mark.DASH:
            return None

        def is_wanted(name: Name) -> bool:
            return isinstance(name, Make) or takes_model

        def is_own(name: Name) -> bool:
            return takes_model and own is not None and self._is_of_group(name, own)

        find = self._lexicon.guess if is_guess else self._lexicon.match
        words = [token.text for token in tokens]
        # An X5 M Sport is no X5 M.
        words = words[: next((at for at in range(1, len(words)) if _is_m_package(words[at:])), None)]
        match = find(words, is_wanted)
        if own and match and not any(map(is_own, match.names)) and (better := find(words, is_own)):
            match = match if isinstance(match.names[0], Make) and match.length > better.length else better
        if own and len(words[0]) == 1 and not (is_guess or (match and any(map(is_own, match.names)))):
            # A BMW 5 is a 5 Series, and a Mercedes E an E-Class.
            found = (find((words[0], kind), is_own) for kind in ("series", "class"))
            match = next((each._replace(length=1) for each in found if each and not each.is_guess), None)
        if match is None:
            return None
        first, text = tokens[0], "".join(words[: match.length])
        if match.length == 1 and first.meaning and first.number is None:
            # In "мерседес с пробегом" the letter is no class.
            is_name = isinstance(first.meaning, Value) or (len(text) == 1 and self._leads_number(place))
            is_meant = any(isinstance(name, Make) or is_own(name) for name in match.names)
            return match if is_name and is_meant and not match.is_guess else None
        if any(isinstance(name, Make) or is_own(name) for name in match.names):
            return match
        is_plain = all(token.meaning for token in tokens[: match.length]) or len(text) == 1
        return None if (is_plain and not has_foreign(text)) or self._lexicon.is_engine(text) else match

    def _leads_number(self, place: int) -> bool:
        following = self._tokens[place + 1 : place + 2]
        return not following or (following[0].number is not None and not following[0].is_read)


def _is_m_package(words: Sequence[str]) -> bool:
    return words[0] in ("m", "м") and "".join(words[1:2]).startswith(("sport", "спорт", "пакет", "pack"))


def family_members(vehicle: WantedVehicle, lexicon: Lexicon) -> list[Model]:
    """Returns the named models, then their other names. A make that is named keeps to its group."""
    general = (model for model in vehicle.models if not lexicon.is_version(model))
    members = (member for model in general for member in lexicon.table.families[model.family])
    kept = (each for each in members if not vehicle.make or lexicon.make_of(each).group == vehicle.make.group)
    return list(dict.fromkeys((*vehicle.models, *kept)))


def vehicle_condition(vehicle: WantedVehicle, lexicon: Lexicon) -> Condition:
    """Returns what a car must be. The name among its words will do too, as M3 may be filed as a trim."""
    make = None
    if vehicle.make:
        named = (Passes({"make": (vehicle.make.name,)}), HasWords(exact_words(vehicle.make.name)))
        make = any_of((*named, _as_typed(vehicle.make_tokens)))
    if not vehicle.models:
        return all_of([make])
    typed = " ".join(token.text for token in vehicle.model_tokens)
    names = dict.fromkeys((*(model.name for model in vehicle.models), typed) if typed else ())
    # A letter, or a number without its make, is in too many trims.
    telling = [name for name in names if min(map(len, search_words(name)), default=0) > 1]
    patterns = dict.fromkeys(exact_words(name) for name in telling if make or not name.isdigit())
    in_words = list(map(HasWords, patterns))
    if typed in telling and (guessed := _as_typed(vehicle.model_tokens)):
        in_words.append(guessed)
    worded = all_of((make, _without_sport(vehicle.models), any_of(in_words))) if in_words else None
    model = any_of((*_as_listed(vehicle, lexicon), worded))
    if (token := vehicle.generation_token) is None:
        return model
    generation = Passes({"generation": tuple(vehicle.generations)})
    spelt = HasWords(any_spelling(token.text)) if len(token.text) >= MIN_TELLING_CHARS else None
    if not vehicle.model_tokens:
        return any_of((all_of((model, generation)), spelt and all_of((make, spelt))))
    return all_of((model, any_of((generation, spelt))))


def _without_sport(models: Sequence[Model]) -> Passes | None:
    """Returns the models under which a Range Rover Sport may be filed. An Evoque's trim says Sport too."""
    if not all(model.name.endswith(" Sport") for model in models):
        return None
    return Passes({"model": tuple(model.name.removesuffix(" Sport") for model in models)})


def _as_listed(vehicle: WantedVehicle, lexicon: Lexicon) -> Iterator[Condition]:
    """Yields the filters for the named models' families, and for the models that have their names in theirs.

    The model filter takes a whole family, so words keep a GLC from whoever asks for a GLC Coupe.
    """
    members = family_members(vehicle, lexicon)
    for make in dict.fromkeys(member.make for member in members):
        models = [each for each in members if each.make == make]
        of_family = Passes({"make": (make,), "model": tuple(each.name for each in models)})
        is_narrower = all(each in vehicle.models and lexicon.is_version(each) for each in models)
        named = any_of(HasWords(exact_words(each.name)) for each in models) if is_narrower else None
        yield all_of((of_family, named))
    for model in vehicle.models:
        # A CX-5 is no kind of Mazda 5.
        others = tuple(each.name for each in lexicon.variants(model) if each not in members)
        if others and not model.name.isdigit():
            yield all_of(
                (Passes({"make": (model.make,), "model": others}), HasWords(exact_words(model.name)))
            )


def _as_typed(tokens: Sequence[Token]) -> HasWords | None:
    """Returns the words of a guess as they were typed, since the table may only lack them."""
    if not any(token.is_guess for token in tokens):
        return None
    return HasWords(any_spelling(" ".join(token.text for token in tokens)))
