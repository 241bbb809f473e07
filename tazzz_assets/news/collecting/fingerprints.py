"""A post reduced to the hashes that tell an edit of it from another post.

Pruned posts are stored in this form, so a change to it needs a migration.
"""

import re
from datetime import datetime
from heapq import nsmallest
from zlib import crc32

import msgspec

from tazzz_assets.news.collecting.entries import Entry

# A bottom-k sketch: the words with the smallest hashes are a sample that any two texts take alike.
SAMPLE_SIZE = 24
# Fewer sampled words than this say nothing about a text that has more.
MIN_COMPARED_WORDS = 4
_WORD, _NUMBER = re.compile(r"[^\W\d]+"), re.compile(r"\d+")


class Wording(msgspec.Struct, frozen=True, array_like=True):
    digest: int
    words: tuple[int, ...]
    numbers: tuple[int, ...]

    @classmethod
    def of(cls, text: str) -> "Wording | None":
        if not text:
            return None
        return cls(_hash(text), _sample(_WORD.findall(text.casefold())), _sample(_NUMBER.findall(text)))

    def shared_words(self, other: "Wording") -> float:
        """The share of the shorter text's words that the longer one has too."""
        if not (self.words and other.words):
            return float(self.words == other.words)
        fewer, more = _comparable(self.words, other.words)
        if len(fewer) < min(len(self.words), len(other.words), MIN_COMPARED_WORDS):
            return 0
        return len(fewer & more) / len(fewer)

    def has_other_numbers(self, other: "Wording") -> bool:
        """Whether a number was replaced, and not merely added or dropped."""
        fewer, more = _comparable(self.numbers, other.numbers)
        return not fewer <= more


class Fingerprint(msgspec.Struct, frozen=True, array_like=True):
    link: int | None
    title: Wording | None
    text: Wording | None
    published_at: datetime | None

    @classmethod
    def of(cls, entry: Entry) -> "Fingerprint":
        link = _hash(entry.url) if entry.url else None
        return cls(link, Wording.of(entry.title), Wording.of(entry.text), entry.published_at)

    @classmethod
    def decode(cls, stored: bytes) -> "Fingerprint":
        return msgspec.msgpack.decode(stored, type=cls)

    def encode(self) -> bytes:
        return msgspec.msgpack.encode(self)


def _hash(text: str) -> int:
    return crc32(text.encode(errors="surrogatepass"))


def _sample(words: list[str]) -> tuple[int, ...]:
    return tuple(nsmallest(SAMPLE_SIZE, set(map(_hash, set(words)))))


def _comparable(*samples: tuple[int, ...]) -> list[set[int]]:
    """The samples, cut to the range of hashes that all of them cover. The smallest comes first."""
    limit = min((each[-1] for each in samples if len(each) == SAMPLE_SIZE), default=2**32)
    return sorted(({word for word in each if word <= limit} for each in samples), key=len)
