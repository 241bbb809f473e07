"""A row of an operator's file, and the checks that make entries of it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from resources.files.rows import RejectedRow
from resources.files.text import UnreadableFile
from tazzz_assets.enrichment.glossary.catalogue import BODY_CODES
from tazzz_assets.enrichment.glossary.vocabulary import (
    MAX_TEXT_CHARS,
    SAYS_NOTHING,
    Domain,
    Glossary,
    GlossaryEntry,
    term_key,
)
from tazzz_assets.enrichment.translation.terms import clean
from tazzz_assets.enrichment.translation.untranslated import is_fallback_text
from tazzz_assets.listings.scripts import FOREIGN

MAX_ROWS = 50_000
TOO_MANY_ROWS = f"a glossary may have {MAX_ROWS:,} rows; split it"

_DOMAIN_WORDS = {
    Domain.MAKE: "makes mark brand manufacturer марка марки бренд производитель",
    Domain.MODEL: "models модель модели",
    Domain.TRIM: "trims trimname generation type gradename configuration комплектация комплектации поколение",
    Domain.COLOR: "colors colour colours цвет цвета",
    Domain.CITY: "cities region город города регион",
    Domain.OPTION: "options equipment опция опции оборудование",
    Domain.INSPECTION: "diagnosis осмотр диагностика",
    Domain.BODY: "bodytype bodyclass кузов типкузова",
    Domain.GRADE: "grades trimcanonical",
    Domain.SPEC_LABEL: "speclabel",
    Domain.SPEC_VALUE: "specvalue",
}
_DOMAINS = {word: domain for domain, words in _DOMAIN_WORDS.items() for word in (domain, *words.split())}
_EVERYWHERE = {"", "any", "all", "все", "любой"}
_UNSHOWABLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))


class TermRow(NamedTuple):
    line: int  # It is a physical line, a sheet's row, or an entry's place in a JSON document.
    term: str
    translation: str
    domain: str = ""
    is_from_missing: bool = False  # The operator may have left it as `glossary missing` wrote it.


@dataclass
class CheckedRows:
    entries: list[GlossaryEntry] = field(default_factory=list)
    not_filled_in: int = 0
    rejects: list[RejectedRow] = field(default_factory=list)


def word_key(text: str) -> str:
    return "".join(filter(str.isalnum, term_key(text)))


def domain_named(text: str) -> Domain | None:
    return _DOMAINS.get(word_key(text))


def check_rows(rows: Iterable[TermRow | RejectedRow], glossaries: Sequence[Glossary]) -> CheckedRows:
    """Returns the entries of the sound rows, and the rejections of the others.

    `glossaries` are those that `glossary missing` may have used; the last is the one in force.
    """
    checked = CheckedRows()
    firsts: dict[tuple[Domain | None, str], TermRow] = {}
    named: list[GlossaryEntry] = []
    for count, row in enumerate(rows, 1):
        if count > MAX_ROWS:
            raise UnreadableFile(TOO_MANY_ROWS)
        if isinstance(row, RejectedRow):
            checked.rejects.append(row)
            continue
        row = row._replace(term=_tidy(row.term), translation=_tidy(row.translation))
        domain = domain_named(row.domain)
        if row.is_from_missing and _is_left_alone(row, domain, glossaries):
            checked.not_filled_in += 1
            continue
        body = _body_code(glossaries[-1], row.translation)
        key = domain, term_key(row.term)
        if cause := _fault(row, domain, body) or _conflict(row, firsts.get(key)):
            checked.rejects.append(
                RejectedRow(row.line, f"{row.term[:60]!r}: {cause}" if row.term else cause)
            )
        elif firsts.setdefault(key, row) is row:
            (named if domain else checked.entries).extend(_entries(row, domain, body))
    checked.entries += named  # They come last, so that they win.
    return checked


def _tidy(text: str) -> str:
    return " ".join(text.translate(_UNSHOWABLE).split())


def _is_left_alone(row: TermRow, domain: Domain | None, glossaries: Sequence[Glossary]) -> bool:
    if row.translation in ("", row.term):
        return True
    return domain is not None and any(
        is_fallback_text(each, domain, row.term, row.translation) for each in glossaries
    )


def _body_code(glossary: Glossary, word: str) -> str | None:
    return word.lower() if word.lower() in BODY_CODES else glossary.get(Domain.BODY, word) or None


def _fault(row: TermRow, domain: Domain | None, body: str | None) -> str | None:
    both = row.term + row.translation
    if max(len(row.term), len(row.translation)) > MAX_TEXT_CHARS:
        return f"a term or a translation may have {MAX_TEXT_CHARS} characters"
    if not clean(row.term):
        return "the term is empty"
    if not row.translation:
        return f"the translation is empty; write {SAYS_NOTHING} to hide a term"
    if "\ufffd" in both or "??" in both or row.term == "?":
        return "letters were lost when the file was saved; save it as UTF-8"
    if foreign := FOREIGN.search(row.translation):
        return f"the translation holds foreign script: {foreign.group()[:20]!r}"
    if not (clean(row.term) + row.translation).isprintable():
        return "it holds a control character"
    if row.translation.startswith("#") and row.translation.isupper():
        return f"the translation is a spreadsheet's error, {row.translation}"
    if domain is None and word_key(row.domain) not in _EVERYWHERE:
        return f"{row.domain[:60]!r} is not a domain; use {', '.join(Domain)}"
    if domain is Domain.BODY and body is None and row.translation != SAYS_NOTHING:
        return f"{row.translation!r} is not a body class; use {', '.join(BODY_CODES)}"
    return None


def _conflict(row: TermRow, first: TermRow | None) -> str | None:
    if first and first.translation != row.translation:
        return f"line {first.line} has translated it already, as {first.translation!r}"
    return None


def _entries(row: TermRow, domain: Domain | None, body: str | None) -> list[GlossaryEntry]:
    term = clean(row.term)
    if domain:
        return [GlossaryEntry(domain, term, body if domain is Domain.BODY and body else row.translation)]
    # A body's value is a code, and a grade is looked up only after translation.
    entries = [
        GlossaryEntry(each, term, row.translation)
        for each in Domain
        if each not in (Domain.BODY, Domain.GRADE)
    ]
    return [*entries, GlossaryEntry(Domain.BODY, term, body)] if body else entries
