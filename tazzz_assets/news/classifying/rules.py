"""The operator's file of directions, source rules and keywords, and classifying a post by it.

Relevance is how surely the post belongs to its direction. Interest is how much the site's readers care about
that direction, times the post's own worth. Both run from 0 to 1.
"""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar
from urllib.parse import urlsplit

import msgspec

from resources.errors import UsageError
from resources.files.disk import MB
from resources.files.text import RUSSIAN, UnreadableFile, decode_text
from resources.settings import Settings
from tazzz_assets.news.classifying.keywords import (
    HINT_WEIGHT,
    LEAD_WORDS,
    MIN_STEM_LETTERS,
    Keyword,
    KeywordDictionary,
    words_of,
)
from tazzz_assets.news.classifying.posts import Classification, Method, Post, PostSource
from tazzz_assets.news.classifying.text import extract_summary

DEFAULT_RULES_FILE = Path(__file__).with_name("default_rules.toml")
HOME_FILE_NAME = "news-rules.toml"
MAX_FILE_BYTES = MB
# This is the direction of a post that belongs to no other.
OTHER = "other"
OTHER_INTEREST = 0.2
DIRECTION_NAME = re.compile(r"[a-z][a-z0-9_-]{0,31}")

T = TypeVar("T")


class Direction(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    about: str = ""
    interest: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.5
    keywords: str | list[str] = ""
    hints: str | list[str] = ""


class _RulesFile(msgspec.Struct, forbid_unknown_fields=True):
    directions: Annotated[dict[str, Any], msgspec.Meta(min_length=1)]
    sources: dict[str, Any] = {}
    ignore: str | list[str] = ""


@dataclass(frozen=True)
class Rules:
    directions: dict[str, Direction]
    direction_by_source: dict[str, str]  # By slug or host.
    dictionary: KeywordDictionary

    def interest_in(self, direction: str) -> float:
        return self.directions[direction].interest if direction in self.directions else OTHER_INTEREST


def rules_file(settings: Settings) -> Path:
    if settings.news_rules_file:
        return settings.news_rules_file.expanduser()
    in_home = settings.home / HOME_FILE_NAME
    return in_home if in_home.exists() else DEFAULT_RULES_FILE


def load_rules(path: Path) -> Rules:
    try:
        return _parse(_read_text(path))
    except OSError as error:
        raise UsageError(f"Cannot read the news rules in {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"The news rules in {path} are wrong: {error}.") from None


def entries_of(listed: str | list[str]) -> list[str]:
    text = listed if isinstance(listed, str) else ",".join(listed)
    return [entry for each in re.split(r"[,;\n]", text) if (entry := each.strip())]


def _read_text(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise ValueError(f"the file is over {MAX_FILE_BYTES:,} bytes")
    try:
        text = decode_text(data, RUSSIAN)
    except UnreadableFile:
        raise ValueError("save the file as UTF-8") from None
    return "\n".join(text.replace("\u00a0", " ").splitlines())


def _parse(text: str) -> Rules:
    file = _convert(tomllib.loads(text), _RulesFile, "")
    directions = {}
    for name, table in file.directions.items():
        if name == OTHER or not DIRECTION_NAME.fullmatch(name):
            raise ValueError(f"{name!r} cannot name a direction; use a-z, digits, - and _, and not {OTHER!r}")
        directions[name] = _convert(table, Direction, f"in [directions.{name}], ")
    for source, direction in file.sources.items():
        if isinstance(direction, dict):
            raise ValueError(f'in [sources], put the host that starts with {source!r} in quotes: "lwn.net"')
        if str(direction).lower() not in (*directions, OTHER):
            known = ", ".join((*directions, OTHER))
            raise ValueError(f"in [sources], {source!r} has the direction {direction!r}; use {known}")
    by_source = {
        source.lower().removeprefix("www."): str(each).lower() for source, each in file.sources.items()
    }
    return Rules(directions, by_source, _build_dictionary(directions, file.ignore))


def _convert(table: object, kind: type[T], place: str) -> T:
    try:
        return msgspec.convert(table, kind, strict=False)
    except msgspec.ValidationError as error:
        raise ValueError(f"{place}{str(error).replace('$.', '')}") from None


def _build_dictionary(directions: dict[str, Direction], ignored: str | list[str]) -> KeywordDictionary:
    keywords = [Keyword(text, None, 0) for text in entries_of(ignored)]
    for name, direction in directions.items():
        keywords += [Keyword(text, name, 1) for text in entries_of(direction.keywords)]
        keywords += [Keyword(text, name, HINT_WEIGHT) for text in entries_of(direction.hints)]
    dictionary = KeywordDictionary(list(directions))
    for keyword in keywords:
        words = words_of(keyword.text)
        if not words:
            raise ValueError(f"{_described(keyword)} has no letter or digit")
        is_prefix = keyword.text.endswith("*") and len(words) == 1 and len(words[0]) >= MIN_STEM_LETTERS
        if "*" in keyword.text and not is_prefix:
            limit = f"a single word of {MIN_STEM_LETTERS} letters or more"
            raise ValueError(f"{_described(keyword)} has a *, which may only end {limit}")
        holder = dictionary.add(keyword)
        if holder.direction != keyword.direction:
            raise ValueError(f"{_described(holder)} and {_described(keyword)} match the same words; keep one")
    return dictionary


def _described(keyword: Keyword) -> str:
    return f"{keyword.text!r} in {keyword.direction or 'ignore'}"


def decide_by_rules(rules: Rules, post: Post) -> Classification | None:
    """Returns the classification that the post's source or its keywords give, or None."""
    if direction := _direction_of_source(rules, post.source):
        return _classify(rules, post, direction, 1, "source-rule")
    if match := rules.dictionary.match(post.title, post.text):
        return _classify(rules, post, match.direction, match.relevance, "keywords")
    return None


def leave_unclassified(rules: Rules, post: Post) -> Classification:
    return _classify(rules, post, OTHER, 0, "none")


def _direction_of_source(rules: Rules, source: PostSource) -> str | None:
    by_source = rules.direction_by_source
    hosts = (urlsplit(each).hostname or "" for each in (source.first_url, source.url) if each)
    names = (source.slug, *(host.removeprefix("www.") for host in hosts))
    return source.direction or next((by_source[name] for name in names if name in by_source), None)


def _classify(rules: Rules, post: Post, direction: str, relevance: float, method: Method) -> Classification:
    # Length is all that rules can tell of worth: a bare headline has half that of a full story.
    worth = 0.5 + 0.5 * min(len(post.text.split(maxsplit=LEAD_WORDS)) / LEAD_WORDS, 1)
    interest = round(rules.interest_in(direction) * worth, 2)
    summary = extract_summary(post.title, post.text)
    return Classification(direction, round(float(relevance), 2), interest, summary, method)
