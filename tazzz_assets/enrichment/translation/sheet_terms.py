"""Translating the labels and values of a spec sheet.

An entry may be a pattern: `{}` stands for a number, and `[год|года|лет]` agrees with the one before it.
"""

import re
import unicodedata
from decimal import Decimal

from tazzz_assets.enrichment.glossary.vocabulary import Domain, Glossary
from tazzz_assets.enrichment.translation.terms import Translation, join_words, split_fragments
from tazzz_assets.listings.scripts import FOREIGN, PRIVATE_USE, has_foreign, romanise
from tazzz_assets.vehicles.matching import find_make

MAX_VALUE_CHARS = 2_000  # A package's contents run to a few hundred.

_MASK = "□"
_LABEL, _VALUE = Domain.SPEC_LABEL, Domain.SPEC_VALUE
_NUMBER = re.compile(r"(?<![A-Za-z0-9.])([0-9]{1,12}(?:\.[0-9]{1,4})?)(万)?")
_SLOT = re.compile(r"\{\}|\[([^\[\]|]*)\|([^\[\]|]*)\|([^\[\]|]*)\]")
_TIMES = re.compile(r"(?<=\d{3})[x*](?=\d{3})")
_WITH_UNIT = re.compile(r"(.+)\(([^()]+)\)([^()]*)")
_CAPITALISED_RUSSIAN = re.compile("[А-ЯЁ][а-яё ]")
# Tried in this order, outside brackets, each with what joins the translated parts.
_SEPARATORS = [
    (re.compile(rf"(?:{punctuation})(?![^()]*\))"), joint)
    for punctuation, joint in (
        ("[\n;。]", "; "),
        ("[、,]", ", "),
        (":", ": "),
        (r"\+", " + "),
        ("&", ", "),
        ("/", " / "),
    )
]
_SPACE = re.compile(r" (?![^()]*\))")


def translate_label(glossary: Glossary, source: str) -> Translation:
    """Translates a label. A unit in brackets goes apart, so `长(mm)` needs an entry for `长` alone."""
    term = plain_text(source)
    if (whole := _entry(glossary, term, _LABEL, _VALUE)) is not None:
        return Translation(_capitalised(whole))
    if (parts := _WITH_UNIT.fullmatch(term)) and _MASK not in term:
        name, unit = (_entry(glossary, each, _LABEL) for each in (parts[1], f"({parts[2]})"))
        cycle = _entry(glossary, parts[3], _LABEL) if has_foreign(parts[3]) else parts[3]
        if name and unit is not None and cycle is not None:
            return Translation(", ".join(filter(None, (f"{name} ({cycle})" if cycle else name, unit))))
    return translate_value(glossary, source)


def translate_value(glossary: Glossary, source: str) -> Translation:
    term = plain_text(source)
    missing: list[str] = []
    if _MASK in term and _entry(glossary, term, _VALUE) is None:
        return Translation("", (f"{_VALUE}:{term}",))
    line = _capitalised(_translate(glossary, term, missing))
    return Translation(line, tuple(f"{_VALUE}:{each}" for each in missing))


def _translate(glossary: Glossary, term: str, missing: list[str]) -> str:
    if (whole := _entry(glossary, term, _VALUE, _LABEL)) is not None:
        return whole
    if not has_foreign(term):
        return term
    if (number := _NUMBER.fullmatch(term)) is not None:
        return _written(*number.groups())
    around = _WITH_UNIT.fullmatch(term)
    # A known name with a remark in brackets is not torn at its spaces.
    is_named = around and _entry(glossary, around[1].strip(), _VALUE, _LABEL) is not None
    for separator, joint in _SEPARATORS if is_named else (*_SEPARATORS, (_SPACE, " ")):
        if len(parts := separator.split(term)) > 1:
            words = (_translate(glossary, part.strip(), missing) for part in parts if part.strip())
            return _joined(list(words), joint)
    if around:
        before, inside, after = (_translate(glossary, each.strip(), missing) for each in around.groups())
        return _joined([before, inside and f"({_lowered(inside)})", after], " ")
    if (option := glossary.get(Domain.OPTION, term)) is not None:
        return option
    pieces = split_fragments(term, glossary.table(_VALUE))
    if not any(has_foreign(piece.text) for piece in pieces):
        return join_words([_joined([piece.text for piece in pieces], " ")])
    if make := _maker(glossary, term):
        return make
    missing.append(term)
    return romanise(_joined([piece.text for piece in pieces], " "))


def _entry(glossary: Glossary, term: str, *domains: Domain) -> str | None:
    pattern = _NUMBER.sub("{}", term)
    for domain in domains:
        if (found := glossary.get(domain, term)) is not None:
            return found
        if pattern != term and (found := glossary.get(domain, pattern)) is not None:
            return _filled(found, [_written(*number) for number in _NUMBER.findall(term)])
    return None


def _written(digits: str, wan: str) -> str:
    return f"{int(Decimal(digits) * 10_000):,}".replace(",", " ") if wan else digits


def _filled(pattern: str, numbers: list[str]) -> str:
    left, last = iter(numbers), ""

    def fill(slot: re.Match[str]) -> str:
        nonlocal last
        if slot[0] == "{}":
            last = next(left, "")
            return last
        if "." in last:
            return slot[2]
        count = int(last[-2:] or 0)
        return slot[3] if 10 < count < 20 or not 0 < count % 10 < 5 else slot[1 if count % 10 == 1 else 2]

    return _SLOT.sub(fill, pattern)


def _maker(glossary: Glossary, term: str) -> str | None:
    """Returns the brand that the name of a joint venture ends with, or None."""
    name = term.removesuffix("汽车")
    tails = (name[-size:] for size in range(2, len(name) + 1)) if len(name) <= 6 else ()
    makes = (glossary.catalogue.makes.get(tail) for tail in tails)
    make = find_make(glossary.catalogue, name) if any(makes) else None
    return make.name if make else None


def plain_text(source: str) -> str:
    """Returns plain-width text of a bounded length, with single spaces."""
    text = PRIVATE_USE.sub("", source.strip()[:MAX_VALUE_CHARS])
    text = FOREIGN.sub(lambda run: unicodedata.normalize("NFKC", run.group()), text)
    text = _TIMES.sub(" × ", text)  # With `*` between them, three sizes would pass for a phone number.
    return "\n".join(" ".join(line.split()) for line in text.splitlines())


def _joined(words: list[str], joint: str) -> str:
    words = [word for word in words if word]
    return joint.join(words[:1] + [_lowered(word) for word in words[1:]])


def _lowered(text: str) -> str:
    return text[0].lower() + text[1:] if _CAPITALISED_RUSSIAN.match(text) else text


def _capitalised(text: str) -> str:
    return text[0].upper() + text[1:] if "а" <= text[:1] <= "ё" else text
