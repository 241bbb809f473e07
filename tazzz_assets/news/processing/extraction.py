"""An article's text from its page's bytes. Nothing here touches the network."""

from resources.parsing.isolation import MAX_PROCESSOR_SECONDS, run_isolated
from tazzz_assets.news.decoding import decode_document
from tazzz_assets.news.processing.summaries import storable

MAX_ARTICLE_CHARACTERS = 20_000


def extract_article(page: bytes, content_type: str, seconds: float) -> str:
    """Empty if the page has no article. Raises PastLimit."""
    return run_isolated(min(seconds, MAX_PROCESSOR_SECONDS), _extract, page, content_type)


def _extract(page: bytes, content_type: str) -> str:
    import trafilatura  # Half a second and 40 MB, which only the parser's process needs.

    # Given bytes, trafilatura would unpack a compressed file with no limit on its size.
    markup = decode_document(page, content_type)
    text = trafilatura.extract(markup, include_comments=False, include_tables=False)
    return storable(text or "")[:MAX_ARTICLE_CHARACTERS]
