"""A worker's process. It takes turns as its pipe gives them, and ends when the pipe closes."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from multiprocessing.connection import Connection as Pipe

import psycopg

from resources.db.connections import connect
from resources.db.queue import hold_claims
from resources.errors import OperatorError
from resources.http import HttpClient
from resources.llm import LlmClient, is_llm_configured
from resources.settings import Settings
from tazzz_assets.news.processing.articles import ArticleFetcher
from tazzz_assets.news.processing.posts import POSTS
from tazzz_assets.news.processing.rules import Rules
from tazzz_assets.news.processing.worker import Worker


@contextmanager
def open_worker(url: str, settings: Settings, rules: Rules) -> Iterator[Worker]:
    queue = replace(POSTS, lease_seconds=settings.news_lease_seconds)
    with connect(url) as conn, HttpClient() as http, hold_claims(url, queue) as holder:
        llm = LlmClient(conn, http, settings) if is_llm_configured(settings) else None
        yield Worker(conn, holder, rules, settings, ArticleFetcher(conn, http, settings), llm)


def serve_turns(pipe: Pipe, url: str, settings: Settings, rules: Rules) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent hears it too, and terminates its workers.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with suppress(EOFError, ConnectionError):
        try:
            with open_worker(url, settings, rules) as worker:
                while True:
                    pipe.send(worker.take_turn(pipe.recv()))
        except OperatorError as error:
            pipe.send(str(error))
        except psycopg.OperationalError as error:
            pipe.send(f"The database failed: {str(error).splitlines()[0]}. What was saved is kept.")
