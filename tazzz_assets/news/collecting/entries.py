"""A feed's entries, and which of them are new, though guids may be missing or repeated and entries edited.

An entry has four identities, each more specific than the last: its guid (else its link, else its words), then
that with its link, with its date too, and with its words too. It takes the first that is free, or that holds
the same post.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from hashlib import blake2b
from heapq import nsmallest
from typing import NamedTuple
from zlib import crc32

import msgspec

from resources.errors import OperatorError

# A bottom-k sketch: the words with the smallest hashes are a sample that any two texts take alike.
SAMPLE_SIZE = 24
# Fewer sampled words than this say nothing about a text that has more.
MIN_COMPARED_WORDS = 4
_WORD, _NUMBER = re.compile(r"[^\W\d]+"), re.compile(r"\d+")

LEVELS = 4
LINK_LEVEL = 1
# These are shares of words in common: an edit keeps most, and unrelated texts have few.
MOST_WORDS, FEW_WORDS = 0.75, 0.4


class UnreadableReply(OperatorError):
    """The reply is not what this kind of source should give."""


class FeedEntry(NamedTuple):
    guid: str  # Empty if the source gave none.
    url: str | None
    title: str
    text: str
    published_at: datetime | None
    is_summary_only: bool = False


class ParsedFeed(NamedTuple):
    title: str
    entries: list[FeedEntry]


class TextSketch(msgspec.Struct, frozen=True, array_like=True):
    """A text's checksum, and a sample of the hashes of its words and numbers."""

    digest: int
    words: tuple[int, ...]
    numbers: tuple[int, ...]

    @classmethod
    def of(cls, text: str) -> "TextSketch | None":
        if not text:
            return None
        return cls(_hash(text), _sample(_WORD.findall(text.casefold())), _sample(_NUMBER.findall(text)))

    def shared_words(self, other: "TextSketch") -> float:
        """Returns the share of the shorter text's words that the longer one has too."""
        if not (self.words and other.words):
            return float(self.words == other.words)
        fewer, more = _comparable(self.words, other.words)
        if len(fewer) < min(len(self.words), len(other.words), MIN_COMPARED_WORDS):
            return 0
        return len(fewer & more) / len(fewer)

    def has_other_numbers(self, other: "TextSketch") -> bool:
        """Returns whether a number was replaced, and not merely added or dropped."""
        fewer, more = _comparable(self.numbers, other.numbers)
        return not fewer <= more


class Fingerprint(msgspec.Struct, frozen=True, array_like=True):
    """A post reduced to the hashes that tell an edit of it from another post.

    Pruned posts are stored in this form, so a change to it needs a migration.
    """

    link: int | None
    title: TextSketch | None
    text: TextSketch | None
    published_at: datetime | None

    @classmethod
    def of(cls, entry: FeedEntry) -> "Fingerprint":
        link = _hash(entry.url) if entry.url else None
        return cls(link, TextSketch.of(entry.title), TextSketch.of(entry.text), entry.published_at)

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
    """Returns the samples, the smallest first, cut to the range of hashes that all of them cover."""
    limit = min((each[-1] for each in samples if len(each) == SAMPLE_SIZE), default=2**32)
    return sorted(({word for word in each if word <= limit} for each in samples), key=len)


class NewPost(NamedTuple):
    entry: FeedEntry
    identity: str
    shared_identity: str | None = None  # The identity of its guid and link, if another post holds it.


class KnownPosts(NamedTuple):
    """A source's posts, the pruned ones included."""

    by_identity: Mapping[str, Fingerprint]
    latest_by_shared_identity: Mapping[str, Fingerprint]


def identities_of(entry: FeedEntry) -> list[str]:
    words = f"{entry.title}\0{entry.text}"
    date = entry.published_at.isoformat() if entry.published_at else ""
    parts = [entry.guid or entry.url or f"{date}\0{words}", entry.url or "", date, words]
    joined = ("\0".join(parts[: level + 1]).encode(errors="surrogatepass") for level in range(LEVELS))
    return [blake2b(each, digest_size=16).hexdigest() for each in joined]


def new_posts(entries: Sequence[FeedEntry], known: KnownPosts) -> list[NewPost]:
    """Returns the entries that are neither a known post nor an edit of one, in the order given."""
    identities = {entry: identities_of(entry) for entry in entries}
    fingerprints = {entry: Fingerprint.of(entry) for entry in identities}
    unplaced, placed = list(identities), {}
    for level in range(LEVELS):
        candidates_at: dict[str, dict[FeedEntry, Fingerprint]] = defaultdict(dict)
        for entry in unplaced:
            candidates_at[identities[entry][level]][entry] = fingerprints[entry]
        unplaced = []
        for identity, candidates in candidates_at.items():
            if identity in known.by_identity:
                holder = _same_post(known.by_identity[identity], candidates)
                # An edit may change a post's date and words, and with them its more specific identities.
                if holder is None and identity in known.latest_by_shared_identity:
                    holder = _same_post(known.latest_by_shared_identity[identity], candidates)
            else:
                holder = next(iter(candidates))
                shared_identity = identities[holder][LINK_LEVEL] if level > LINK_LEVEL else None
                placed[holder] = NewPost(holder, identity, shared_identity)
            unplaced += [each for each in candidates if each is not holder]
    return [placed[entry] for entry in identities if entry in placed]


def _same_post(post: Fingerprint, candidates: Mapping[FeedEntry, Fingerprint]) -> FeedEntry | None:
    if len(candidates) == 1:
        return next((entry for entry, each in candidates.items() if _is_edit(post, each)), None)
    # The identity is shared, so it proves nothing.
    at_link = {entry: each for entry, each in candidates.items() if each.link == post.link}
    if post.link and len(at_link) == 1:
        return _same_post(post, at_link)
    alike = [
        entry
        for entry, each in at_link.items()
        if (each.text, each.published_at) == (post.text, post.published_at)
    ]
    untouched = [entry for entry in alike if candidates[entry].title == post.title]
    return untouched[0] if untouched else alike[0] if post.text and len(alike) == 1 else None


def _is_edit(post: Fingerprint, entry: Fingerprint) -> bool:
    if entry.link == post.link:
        return not _is_next_post(post, entry)
    has_title = post.title is not None and entry.title == post.title
    has_text = post.text is not None and entry.text == post.text
    has_date = entry.published_at == post.published_at
    if has_title and has_date and (post.published_at or not post.text):
        return True
    return has_text and (has_title or has_date)


def _is_next_post(post: Fingerprint, entry: Fingerprint) -> bool:
    """Returns whether an entry with a post's guid and link is another post.

    In doubt it is, so that none is lost.
    """
    title, text = _TextChange.of(post.title, entry.title), _TextChange.of(post.text, entry.text)
    changes = [each for each in (title, text) if each]
    if post.published_at and entry.published_at:
        if post.published_at == entry.published_at:
            return bool(changes) and all(each.shared_words < FEW_WORDS for each in changes)
        # A series from one template differs in its figures, or in a word or two of both parts.
        if any(each.has_other_numbers for each in changes):
            return True
        if title and text and title.is_reworded and text.is_reworded:
            return True
    if text and text.shared_words < MOST_WORDS:
        return True
    is_retitled = title is not None and (title.shared_words < MOST_WORDS or title.has_other_numbers)
    return is_retitled and (text is None or text.is_reworded)


class _TextChange(NamedTuple):
    shared_words: float
    has_other_numbers: bool

    @classmethod
    def of(cls, old: TextSketch | None, new: TextSketch | None) -> "_TextChange | None":
        """Returns how a title or a text has changed, or None unless both versions have it."""
        return cls(old.shared_words(new), old.has_other_numbers(new)) if old and new else None

    @property
    def is_reworded(self) -> bool:
        """Returns whether something was replaced, and not merely added or dropped."""
        return self.shared_words < 1 or self.has_other_numbers
