"""Which of a feed's entries are new, though guids may be missing or repeated and entries edited.

An entry has a ladder of identities: its guid (else its link, else its words), then that with its link, with
its date too, and with its words too. It stops at the first that is free, or that holds the same post.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from hashlib import blake2b
from typing import NamedTuple

from tazzz_assets.news.collecting.entries import Entry
from tazzz_assets.news.collecting.fingerprints import Fingerprint, Wording

RUNGS = 4
LINK_RUNG = 1
# Shares of words in common: an edit keeps most, and unrelated texts have few.
MOST_WORDS, FEW_WORDS = 0.75, 0.4


class NewPost(NamedTuple):
    entry: Entry
    identity: str
    shared_identity: str | None = None  # That of its guid and link, if another post holds it.


class Known(NamedTuple):
    """A source's posts, the pruned ones included."""

    by_identity: Mapping[str, Fingerprint]
    latest_by_shared_identity: Mapping[str, Fingerprint]


def identities_of(entry: Entry) -> list[str]:
    words = f"{entry.title}\0{entry.text}"
    date = entry.published_at.isoformat() if entry.published_at else ""
    parts = [entry.guid or entry.url or f"{date}\0{words}", entry.url or "", date, words]
    joined = ("\0".join(parts[: rung + 1]).encode(errors="surrogatepass") for rung in range(RUNGS))
    return [blake2b(each, digest_size=16).hexdigest() for each in joined]


def new_posts(entries: Sequence[Entry], known: Known) -> list[NewPost]:
    """The entries that are neither a known post nor an edit of one, in the order given."""
    ladders = {entry: identities_of(entry) for entry in entries}
    prints = {entry: Fingerprint.of(entry) for entry in ladders}
    climbing, placed = list(ladders), {}
    for rung in range(RUNGS):
        rivals_at: dict[str, dict[Entry, Fingerprint]] = defaultdict(dict)
        for entry in climbing:
            rivals_at[ladders[entry][rung]][entry] = prints[entry]
        climbing = []
        for identity, rivals in rivals_at.items():
            if identity in known.by_identity:
                holder = _same_post(known.by_identity[identity], rivals)
                # An edit may change a post's date and words, and with them its place further up.
                if holder is None and identity in known.latest_by_shared_identity:
                    holder = _same_post(known.latest_by_shared_identity[identity], rivals)
            else:
                holder = next(iter(rivals))
                shared_identity = ladders[holder][LINK_RUNG] if rung > LINK_RUNG else None
                placed[holder] = NewPost(holder, identity, shared_identity)
            climbing += [each for each in rivals if each is not holder]
    return [placed[entry] for entry in ladders if entry in placed]


def _same_post(post: Fingerprint, rivals: Mapping[Entry, Fingerprint]) -> Entry | None:
    if len(rivals) == 1:
        return next((entry for entry, each in rivals.items() if _is_edit(post, each)), None)
    # The identity is shared, so it proves nothing.
    at_link = {entry: each for entry, each in rivals.items() if each.link == post.link}
    if post.link and len(at_link) == 1:
        return _same_post(post, at_link)
    alike = [
        entry
        for entry, each in at_link.items()
        if (each.text, each.published_at) == (post.text, post.published_at)
    ]
    untouched = [entry for entry in alike if rivals[entry].title == post.title]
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
    """Whether an entry with a post's guid and link is another post. In doubt it is, so that none is lost."""
    title, text = _Change.of(post.title, entry.title), _Change.of(post.text, entry.text)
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


class _Change(NamedTuple):
    shared_words: float
    has_other_numbers: bool

    @classmethod
    def of(cls, old: Wording | None, new: Wording | None) -> "_Change | None":
        """How a title or a text has changed; None unless both versions have it."""
        return cls(old.shared_words(new), old.has_other_numbers(new)) if old and new else None

    @property
    def is_reworded(self) -> bool:
        """Whether something was replaced, and not merely added or dropped."""
        return self.shared_words < 1 or self.has_other_numbers
