"""An article's text from its page's bytes. Nothing here touches the network."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from tazzz_assets.news.decoding import decode_document
from tazzz_assets.news.processing.summaries import storable

MAX_ARTICLE_CHARACTERS = 20_000


class TookTooLong(BaseException):
    """Not an Exception, which trafilatura would swallow on its way to the next method."""


def extract_article(page: bytes, content_type: str, seconds: float) -> str:
    """Empty if the page has no article. Raises TookTooLong."""
    import trafilatura  # Half a second and 40 MB, which a worker with no article to read is spared.

    with _time_limit(seconds):
        # Given bytes, trafilatura would unpack a compressed file with no limit on its size.
        markup = decode_document(page, content_type)
        text = trafilatura.extract(markup, include_comments=False, include_tables=False)
    return storable(text or "")[:MAX_ARTICLE_CHARACTERS]


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """Only a signal interrupts computing, and only in the main thread, which is where workers run."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def interrupt(*_: object) -> None:
        raise TookTooLong

    earlier_handler = signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, earlier_handler)
