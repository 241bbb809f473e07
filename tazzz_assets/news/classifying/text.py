"""A summary without a model: news puts the gist in its opening sentences."""

import re

from resources.parsing.isolation import MAX_PROCESSOR_SECONDS, run_isolated
from tazzz_assets.news.decoding import decode_document

MAX_SUMMARY_CHARACTERS = 400
# Not after an initial or a short abbreviation, as in "А. Петров", "г. Минск" and "Mr. Smith".
_SENTENCE_END = re.compile(r"(?<!\b\w)(?<!\b(?:Mr|Ms|Dr|St|ул|им))[.!?…]+[\"»”)]?(?= [^a-zа-яё])")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")

MAX_ARTICLE_CHARACTERS = 20_000


def storable(text: str) -> str:
    return _UNSTORABLE.sub("", text)


def extract_summary(title: str, text: str) -> str:
    opening = text[: 10 * MAX_SUMMARY_CHARACTERS].strip()
    first_line, _, rest = opening.partition("\n")
    if rest and first_line.strip() == title.strip():
        opening = rest
    return shortened(opening) or shortened(title)


def shortened(text: str) -> str:
    """On one line, and cut after a sentence if that keeps a quarter of the room, else after a word."""
    line = " ".join(storable(text).split())
    if len(line) <= MAX_SUMMARY_CHARACTERS:
        return line
    end = max((each.end() for each in _SENTENCE_END.finditer(line, 0, MAX_SUMMARY_CHARACTERS + 2)), default=0)
    if end >= MAX_SUMMARY_CHARACTERS / 4:
        return line[:end]
    return line[: MAX_SUMMARY_CHARACTERS - 1].rsplit(" ", 1)[0].rstrip(",;:—-") + "…"


def extract_article(page: bytes, content_type: str, seconds: float) -> str:
    """Empty if the page has no article. Raises PastLimit."""
    return run_isolated(min(seconds, MAX_PROCESSOR_SECONDS), _extract, page, content_type)


def _extract(page: bytes, content_type: str) -> str:
    import trafilatura  # Half a second and 40 MB, which only the parser's process needs.

    # Given bytes, trafilatura would unpack a compressed file with no limit on its size.
    markup = decode_document(page, content_type)
    text = trafilatura.extract(markup, include_comments=False, include_tables=False)
    return storable(text or "")[:MAX_ARTICLE_CHARACTERS]
