"""Which of a feed's entries are new, though guids may be missing or repeated and entries edited.

An entry has a ladder of identities: its guid (else its link, else its words), then that with its link, with
its date too, and with its words too. It stops at the first that is free, or that holds the same post.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from hashlib import blake2b

from tazzz_assets.news.collecting.entries import Entry

RUNGS = 4


def identities_of(entry: Entry) -> list[str]:
    words = f"{entry.title}\0{entry.text}"
    date = entry.published_at.isoformat() if entry.published_at else ""
    parts = [entry.guid or entry.url or f"{date}\0{words}", entry.url or "", date, words]
    joined = ("\0".join(parts[: rung + 1]).encode(errors="surrogatepass") for rung in range(RUNGS))
    return [blake2b(each, digest_size=16).hexdigest() for each in joined]


def new_entries(entries: Sequence[Entry], stored: Mapping[str, Entry]) -> dict[str, Entry]:
    """By identity, in the order given. `stored` has the posts at any of the entries' identities."""
    ladders = {entry: identities_of(entry) for entry in entries}
    climbing, placed = list(ladders), {}
    for rung in range(RUNGS):
        rivals_at = defaultdict(list)
        for entry in climbing:
            rivals_at[ladders[entry][rung]].append(entry)
        climbing = []
        for identity, rivals in rivals_at.items():
            if identity in stored:
                holder = _same_post(stored[identity], rivals)
            else:
                holder = rivals[0]
                placed[holder] = identity
            climbing += [each for each in rivals if each is not holder]
    return {placed[entry]: entry for entry in ladders if entry in placed}


def _same_post(post: Entry, rivals: Sequence[Entry]) -> Entry | None:
    if len(rivals) == 1:
        return rivals[0] if _is_edit(post, rivals[0]) else None
    # The identity is shared, so it proves nothing.
    at_link = [each for each in rivals if each.url == post.url]
    if post.url and len(at_link) == 1 and _is_edit(post, at_link[0]):
        return at_link[0]
    alike = [each for each in at_link if (each.text, each.published_at) == (post.text, post.published_at)]
    untouched = [each for each in alike if each.title == post.title]
    return untouched[0] if untouched else alike[0] if post.text and len(alike) == 1 else None


def _is_edit(post: Entry, entry: Entry) -> bool:
    has_title = bool(post.title) and entry.title == post.title
    has_text = bool(post.text) and entry.text == post.text
    has_date = entry.published_at == post.published_at
    if entry.url != post.url:
        if has_title and has_date and (post.published_at or not post.text):
            return True
        return has_text and (has_title or has_date)
    if entry.url is None:
        return has_title or has_text or (has_date and post.published_at is not None)
    return bool(entry.guid) or has_date or has_text or has_title
