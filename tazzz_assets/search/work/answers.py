"""Answers that wait to be saved. Saving costs the most CPU, so its order decides what visitors see first."""

from collections import deque
from threading import Condition

from tazzz_assets.search.work.details import DetailAnswer
from tazzz_assets.search.work.paging import PREVIEW_CARS, PageAnswer
from tazzz_assets.search.work.tasks import BACKGROUND

# A batch shares its statements, but nothing more urgent can pass it once it has begun.
MAX_PREVIEWS = 15
MAX_DETAILS = 30


class Answers:
    """Previews of first pages go first; then whole pages and batches of details take turns."""

    def __init__(self) -> None:
        self._previews: deque[PageAnswer] = deque()
        self._pages: deque[PageAnswer] = deque()
        self._details: deque[DetailAnswer] = deque()
        self._is_turn_of_pages = True
        self._is_closed = False
        self._arrival = Condition()

    def put(self, answer: PageAnswer | DetailAnswer) -> None:
        with self._arrival:
            if isinstance(answer, DetailAnswer):
                self._details.append(answer)
            else:
                is_awaited = answer.task.pages_done == 0 and answer.task.priority < BACKGROUND
                if is_awaited and len(answer.listings) > PREVIEW_CARS:
                    self._previews.append(answer._replace(is_preview=True))
                self._pages.append(answer)
            self._arrival.notify()

    def close(self) -> None:
        with self._arrival:
            self._is_closed = True
            self._arrival.notify()

    def take(self) -> tuple[list[PageAnswer], list[DetailAnswer]]:
        """Waits for the next batch, which is of one kind. Once closed, it does not wait."""
        with self._arrival:
            self._arrival.wait_for(lambda: self._pages or self._details or self._is_closed)
            if self._previews:
                return [self._previews.popleft() for _ in range(min(len(self._previews), MAX_PREVIEWS))], []
            self._is_turn_of_pages = not self._is_turn_of_pages
            if self._pages and (self._is_turn_of_pages or not self._details):
                return [self._pages.popleft()], []
            return [], [self._details.popleft() for _ in range(min(len(self._details), MAX_DETAILS))]
