"""The keyword dictionary, which scores a text in any Russian or English word form."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

import snowballstemmer  # type: ignore[import-untyped]

# News puts its subject first; further down come asides and links to other stories.
LEAD_WORDS = 300
TITLE_POINTS = 3
MAX_POINTS_FOR_REPEATS = 3
HINT_WEIGHT = 0.3
WORDS_PER_NEEDED_POINT = 100
_LEAD_CHARACTERS = LEAD_WORDS * 15
# With fewer, "ИИ" would match every "и".
MIN_STEM_LETTERS = 3
# Signs belong to a word in C++ and C#, which are not the letter C.
_WORD = re.compile(r"[^\W_]+(?:(?<=\b[cf])(?:\+\+|#))?")


class Keyword(NamedTuple):
    text: str
    direction: str | None  # None for a phrase to ignore.
    weight: float


class KeywordMatch(NamedTuple):
    direction: str
    relevance: float


def words_of(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKC", text.replace("™", " ")).casefold()
    return _WORD.findall(plain.replace("ё", "е").replace("\u00ad", ""))


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    # A stemmer keeps state, so threads cannot share one; making one costs little.
    stemmed: str = snowballstemmer.stemmer("english" if word.isascii() else "russian").stemWord(word)
    return stemmed if len(stemmed) >= MIN_STEM_LETTERS else word


class KeywordDictionary:
    def __init__(self, directions: list[str]) -> None:
        self._directions = directions
        self._by_stems: dict[tuple[str, ...], Keyword] = {}
        self._longest_by_first_stem: dict[str, int] = {}
        self._by_prefix: dict[str, Keyword] = {}
        self._prefixes: tuple[str, ...] = ()
        # Stemming is the main cost, and is wasted on a word that starts as no keyword does.
        self._openings: set[str] = set()

    def add(self, keyword: Keyword) -> Keyword:
        """Adds a keyword. Returns the one that holds its words, which may be an earlier one."""
        words = words_of(keyword.text)
        forms = (words[0], stem(words[0]), re.sub("i$", "y", stem(words[0])))  # Spies, spi, spy.
        self._openings.update(form[:MIN_STEM_LETTERS] for form in forms)
        if keyword.text.endswith("*"):
            holder = self._by_prefix.setdefault(words[0], keyword)
            self._prefixes = tuple(self._by_prefix)
            return holder
        stems = tuple(map(stem, words))
        self._longest_by_first_stem[stems[0]] = max(len(stems), self._longest_by_first_stem.get(stems[0], 0))
        return self._by_stems.setdefault(stems, keyword)

    def match(self, title: str, text: str) -> KeywordMatch | None:
        """Returns the best direction, or None.

        A longer text needs more points, so that a passing mention decides nothing.
        """
        words = words_of(text[:_LEAD_CHARACTERS])[:LEAD_WORDS]
        scores = dict.fromkeys(self._directions, 0.0)
        in_title = dict.fromkeys(self._find(words_of(title)[:LEAD_WORDS]), TITLE_POINTS)
        in_text = {each: min(n, MAX_POINTS_FOR_REPEATS) for each, n in Counter(self._find(words)).items()}
        for keyword, points in (*in_title.items(), *in_text.items()):
            if keyword.direction:
                scores[keyword.direction] += keyword.weight * points
        best = max(scores, key=scores.__getitem__)
        needed = max(1, len(words) / WORDS_PER_NEEDED_POINT)
        if scores[best] < needed:
            return None
        return KeywordMatch(best, scores[best] / (sum(scores.values()) + needed))

    def _find(self, words: list[str]) -> list[Keyword]:
        found = []
        end_of_last = 0
        for start, word in enumerate(words):
            if word[:MIN_STEM_LETTERS] not in self._openings or start < end_of_last:
                continue
            for end in range(start + self._longest_by_first_stem.get(stem(word), 0), start, -1):
                if keyword := self._by_stems.get(tuple(map(stem, words[start:end]))):
                    found.append(keyword)
                    end_of_last = end
                    break
            else:
                if word.startswith(self._prefixes):
                    found.append(self._by_prefix[max(filter(word.startswith, self._prefixes), key=len)])
        return found
