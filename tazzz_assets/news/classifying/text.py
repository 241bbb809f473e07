"""A post's text without a model or the network: the article in a page, and a summary of it.

The limited parser process imports this module, so it must stay light.
"""

import re

from resources.files.text import decode_page
from resources.parsing.isolation import MAX_PROCESSOR_SECONDS, run_isolated

MAX_SUMMARY_CHARACTERS = 400
# A sentence does not end at an initial or an abbreviation, as in "А. Петров", "г. Минск" and "Mr. Smith".
_SENTENCE_END = re.compile(r"(?<!\b\w)(?<!\b(?:Mr|Ms|Dr|St|ул|им))[.!?…]+[\"»”)]?(?= [^a-zа-яё])")

MAX_ARTICLE_CHARACTERS = 20_000


def extract_summary(title: str, text: str) -> str:
    """Returns the opening sentences, where news puts its gist."""
    opening = text[: 10 * MAX_SUMMARY_CHARACTERS].strip()
    first_line, _, rest = opening.partition("\n")
    if rest and first_line.strip() == title.strip():
        opening = rest
    return shortened(opening) or shortened(title)


def shortened(text: str) -> str:
    """Returns one short line, cut after a sentence if that fills a quarter of it, else after a word."""
    line = " ".join(text.split())
    if len(line) <= MAX_SUMMARY_CHARACTERS:
        return line
    end = max((each.end() for each in _SENTENCE_END.finditer(line, 0, MAX_SUMMARY_CHARACTERS + 2)), default=0)
    if end >= MAX_SUMMARY_CHARACTERS / 4:
        return line[:end]
    return line[: MAX_SUMMARY_CHARACTERS - 1].rsplit(" ", 1)[0].rstrip(",;:—-") + "…"


def extract_article(page: bytes, content_type: str, seconds: float = MAX_PROCESSOR_SECONDS) -> str:
    """Returns the page's article, or an empty text if it has none. Raises PastLimit."""
    return run_isolated(seconds, _extract, page, content_type)


def _extract(page: bytes, content_type: str) -> str:
    import trafilatura  # It costs half a second and 40 MB, so only the parser's process loads it.

    # Given bytes, trafilatura would unpack a compressed file with no limit on its size.
    markup = decode_page(page, content_type)
    text = trafilatura.extract(markup, include_comments=False, include_tables=False)
    return (text or "")[:MAX_ARTICLE_CHARACTERS]
