"""Giving up on a file that is nearly all rejects, which could otherwise take hours and fill the journal."""

from collections.abc import Iterable, Iterator, Sequence

from tazzz_assets.ingest.files.records import Outcome, RejectedRow
from tazzz_assets.listings.errors import BadFile

MAX_ROWS_WITHOUT_CAR = 20_000
MORE_ROWS_PER_CAR = 10
USUAL_ROW_CELLS, USUAL_ROW_CHARS = 25, 2_500
_ROWS_PER_SHEET = 200  # Of one without a table, which is unpacked some way ahead before it is dropped.


class RowTally:
    """A file's rows that gave no car, against those that did. A large row counts as several."""

    def __init__(self) -> None:
        self._rows_left = float(MAX_ROWS_WITHOUT_CAR)

    def count_car(self) -> None:
        self._rows_left += MORE_ROWS_PER_CAR

    def count_cells(self, cells: Sequence[str]) -> None:
        self._count(len(cells), sum(map(len, cells)))

    def count_text(self, text: bytes) -> None:
        self._count(text.count(b","), len(text))

    def count_sheet(self) -> None:
        self._count(_ROWS_PER_SHEET * USUAL_ROW_CELLS, 0)

    def _count(self, cell_count: int, char_count: int) -> None:
        self._rows_left -= max(1, cell_count / USUAL_ROW_CELLS, char_count / USUAL_ROW_CHARS)
        if self._rows_left < 0:
            raise BadFile("thousands of rows, and nearly all so far, are not cars; the rest was not read")


def tallied(outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
    """The outcomes of JSON or HTML records, up to the limit."""
    tally = RowTally()
    for outcome in outcomes:
        if isinstance(outcome, RejectedRow):
            tally.count_text(outcome.raw)
        else:
            tally.count_car()
        yield outcome
