"""One batch of the diet: slimming outside any transaction, then writing what has not changed meanwhile."""

from collections.abc import Sequence
from concurrent.futures import Executor, Future
from typing import Literal, NamedTuple, TypeAlias

from psycopg.sql import SQL

from resources.compression import DamagedFrame
from resources.db.connections import Connection
from resources.db.queries import load_queries
from tazzz_assets.cards.store.projections import build_cards
from tazzz_assets.configurations.storage import rows
from tazzz_assets.configurations.storage.forms import SheetKey
from tazzz_assets.configurations.storage.rows import Row, SlimForm
from tazzz_assets.configurations.storage.slimming import Slimmer, Verdict
from tazzz_assets.enrichment.sheet_figures import SOURCE_OF_CAR

CARS_OF_SHEET = load_queries(__file__)["cars"].format(source_of_car=SQL(SOURCE_OF_CAR))

Fate: TypeAlias = Literal["slimmed", "malformed", "refused", "without_archive", "busy"]


class RowOutcome(NamedTuple):
    row_id: int
    key: SheetKey
    fate: Fate
    cause: str = ""
    unknown_paths: Sequence[str] = ()
    text_bytes: int = 0
    form: SlimForm | None = None


class _CardChanged(Exception):
    pass


class DietBatch:
    def __init__(self, conn: Connection, slimmer: Slimmer, threads: Executor, *, is_dry_run: bool) -> None:
        self._conn, self._slimmer, self._threads, self._is_dry_run = conn, slimmer, threads, is_dry_run
        self._prepared: dict[int, tuple[Row, Verdict]] = {}

    def prepare(self, row_ids: Sequence[int]) -> None:
        self._prepared = {}
        started: dict[int, tuple[Row, Future[Verdict]]] = {}
        for row_id in row_ids:
            if (stored := rows.read_row(self._conn, row_id)) is None:
                continue
            try:
                row = stored.with_originals(self._conn)
                started[row_id] = (
                    row,
                    self._threads.submit(self._slimmer.slim, row, row.slim_values(self._conn)),
                )
            except DamagedFrame as error:
                self._prepared[row_id] = stored, Verdict(None, f"its stored form is damaged: {error}")
        self._prepared |= {row_id: (row, future.result()) for row_id, (row, future) in started.items()}

    def write(self, row_ids: Sequence[int]) -> list[RowOutcome]:
        return [self._settle(row_id, *prepared) for row_id, prepared in self._prepared.items()]

    def _settle(self, row_id: int, row: Row, verdict: Verdict) -> RowOutcome:
        outcome = RowOutcome(row_id, row.key, "refused", verdict.fault, verdict.unknown_paths)
        if (form := verdict.form) is None:
            return outcome._replace(fate="malformed") if verdict.is_malformed else outcome
        is_useful = form.entry is not None or form.slim_dictionary != row.slim_dictionary
        try:
            if is_useful and not self._is_dry_run and not self._write(row, form):
                return outcome._replace(fate="busy", cause="another writer held or changed it")
        except _CardChanged as error:
            return outcome._replace(fate="busy", cause=f"the full card of car {error} would differ")
        except DamagedFrame as error:
            return outcome._replace(cause=f"its archive entry did not read back: {error}")
        if form.slim_whitelist != self._slimmer.whitelist.fingerprint:
            cause = "the whitelist has changed, and its original text is not in the database"
            return outcome._replace(fate="without_archive", cause=cause)
        return outcome._replace(fate="slimmed", text_bytes=sum(map(len, filter(None, row.texts))), form=form)

    def _write(self, row: Row, form: SlimForm) -> bool:
        if not rows.lock_if_unchanged(self._conn, row):
            return False
        with self._conn.transaction():
            before = self._cars(row.key)
            rows.write_slim(self._conn, row, form)
            self._require_same_cards(before, self._cars(row.key) if before else {})
        return True

    def _cars(self, key: SheetKey) -> dict[int, str]:
        return dict(self._conn.execute(CARS_OF_SHEET, key._asdict(), binary=True).fetchall())

    @staticmethod
    def _require_same_cards(before: dict[int, str], after: dict[int, str]) -> None:
        """A card is a pure function of its car's row, so only a row that differs needs building."""
        for car_id in before:
            if before[car_id] != after.get(car_id):
                old, new = (build_cards({car_id: cars.get(car_id, "")}).cards for cars in (before, after))
                if [card.full for card in old] != [card.full for card in new]:
                    raise _CardChanged(car_id)
