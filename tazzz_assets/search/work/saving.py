"""Committing what was fetched, in batches, whatever happens to the database or to one answer."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from threading import Event
from typing import TypeVar

import psycopg

from resources.cancelling import pause
from resources.db.batches import commit_batch
from resources.db.connections import Connection, connect
from resources.logs import get_logger
from resources.settings import Settings
from tazzz_assets.search.work.details import DetailAnswer, save_details
from tazzz_assets.search.work.failures import OUTAGE, Failure
from tazzz_assets.search.work.paging import PageAnswer, save_pages

RECONNECT_SECONDS = 0.5

Answer = TypeVar("Answer")


class Saver:
    """For one thread. It waits out an outage until `stopping` is set, and then raises `Cancelled`."""

    def __init__(self, url: str, settings: Settings, stopping: Event) -> None:
        self._url = url
        self._settings = settings
        self._stopping = stopping
        self._conn: Connection | None = None

    def save_pages(self, answers: Sequence[PageAnswer]) -> None:
        def as_failure(answer: PageAnswer, failure: Failure) -> PageAnswer:
            return answer._replace(page=failure, is_preview=False)

        self._save(save_pages, answers, as_failure)

    def save_details(self, answers: Sequence[DetailAnswer]) -> None:
        def as_failure(answer: DetailAnswer, failure: Failure) -> DetailAnswer:
            return answer._replace(listings=(), failure=failure)

        self._save(save_details, answers, as_failure)

    def commit(self, work: Callable[[Connection], Answer]) -> Answer:
        while True:
            try:
                conn = self._conn = self._conn or connect(self._url)
                return commit_batch(conn, lambda: work(conn))  # noqa: B023
            except OUTAGE as error:
                if isinstance(error, psycopg.errors.ProgramLimitExceeded):  # The data's fault.
                    raise
                get_logger().warning("search_save_delayed", error=str(error).partition("\n")[0])
                self.close()
                pause(RECONNECT_SECONDS, self._stopping)

    def close(self) -> None:
        if self._conn:
            with suppress(psycopg.Error):
                self._conn.close()
            self._conn = None

    def _save(
        self,
        save: Callable[[Connection, Settings, Sequence[Answer]], None],
        answers: Sequence[Answer],
        as_failure: Callable[[Answer, Failure], Answer],
    ) -> None:
        """An answer that cannot be saved fails alone."""
        try:
            self.commit(lambda conn: save(conn, self._settings, answers))
        except Exception:
            if self._stopping.is_set():
                raise
            if len(answers) > 1:
                for answer in answers:
                    self._save(save, [answer], as_failure)
            else:
                get_logger().exception("search_save_failed")
                failed = [as_failure(answers[0], Failure("The platform's answer could not be saved."))]
                self.commit(lambda conn: save(conn, self._settings, failed))
