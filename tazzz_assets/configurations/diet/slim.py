"""The diet: it slims every row that has text, or that an earlier whitelist or dictionary slimmed."""

from collections.abc import Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Literal, NamedTuple, TypeAlias

from msgspec import Struct
from psycopg.sql import SQL

from resources.compression import DamagedFrame
from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_value, load_queries
from tazzz_assets.cards.store.planning import ALL_IDS, IdRange
from tazzz_assets.cards.store.projections import build_cards
from tazzz_assets.configurations.diet.context import DietContext, SheetFault, add_fault
from tazzz_assets.configurations.diet.report import record_size_before
from tazzz_assets.configurations.diet.space import ReturnedSpace, require_room, return_space
from tazzz_assets.configurations.diet.training import store_trained, train_where_needed
from tazzz_assets.configurations.storage import rows
from tazzz_assets.configurations.storage.forms import SheetKey
from tazzz_assets.configurations.storage.keys import note_keys, undecided_keys
from tazzz_assets.configurations.storage.rows import SheetRow, SlimForm
from tazzz_assets.configurations.storage.writing import Slimmer, SlimResult
from tazzz_assets.enrichment.sheet_figures import SOURCE_OF_CAR

QUERIES = load_queries(__file__)
CARS_OF_SHEET = QUERIES["cars"].format(source_of_car=SQL(SOURCE_OF_CAR))
THREADS = 2

RowStatus: TypeAlias = Literal["slimmed", "malformed", "refused", "without_archive", "busy"]

OUTSIDE_READERS_WARNING = (
    "The diet empties config_json, properties_json, config_json_ru and properties_json_ru: "
    "anything outside tazzz that reads these columns will stop working. "
    "The text goes to an archive, and `tazzz configs restore` puts it back."
)
PASSES = 3
# The slim form and the archive take about an eighth of the room that the stored text does.
TEXT_BYTES_PER_WRITTEN_BYTE = 5


class RowResult(NamedTuple):
    row_id: int
    key: SheetKey
    status: RowStatus
    cause: str = ""
    unknown_paths: Sequence[str] = ()
    text_bytes: int = 0
    form: SlimForm | None = None


class _CardChanged(Exception):
    pass


class DietBatch:
    """A batch that is slimmed outside any transaction. It writes the rows that have not changed meanwhile."""

    def __init__(self, conn: Connection, slimmer: Slimmer, threads: Executor, *, is_dry_run: bool) -> None:
        self._conn, self._slimmer, self._threads, self._is_dry_run = conn, slimmer, threads, is_dry_run
        self._prepared: dict[int, tuple[SheetRow, SlimResult]] = {}

    def prepare(self, row_ids: Sequence[int]) -> None:
        self._prepared = {}
        started: dict[int, tuple[SheetRow, Future[SlimResult]]] = {}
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
                self._prepared[row_id] = stored, SlimResult(None, f"its stored form is damaged: {error}")
        self._prepared |= {row_id: (row, future.result()) for row_id, (row, future) in started.items()}

    def write(self, row_ids: Sequence[int]) -> list[RowResult]:
        return [self._settle(row_id, *prepared) for row_id, prepared in self._prepared.items()]

    def _settle(self, row_id: int, row: SheetRow, slimmed: SlimResult) -> RowResult:
        outcome = RowResult(row_id, row.key, "refused", slimmed.fault, slimmed.unknown_paths)
        if (form := slimmed.form) is None:
            return outcome._replace(status="malformed") if slimmed.is_malformed else outcome
        is_useful = form.entry is not None or form.slim_dictionary != row.slim_dictionary
        try:
            if is_useful and not self._is_dry_run and not self._write(row, form):
                return outcome._replace(status="busy", cause="another writer held or changed it")
        except _CardChanged as error:
            return outcome._replace(status="busy", cause=f"the full card of car {error} would differ")
        except DamagedFrame as error:
            return outcome._replace(cause=f"its archive entry did not read back: {error}")
        if form.slim_whitelist != self._slimmer.whitelist.fingerprint:
            cause = "the whitelist has changed, and its original text is not in the database"
            return outcome._replace(status="without_archive", cause=cause)
        return outcome._replace(
            status="slimmed", text_bytes=sum(map(len, filter(None, row.texts))), form=form
        )

    def _write(self, row: SheetRow, form: SlimForm) -> bool:
        if not rows.lock_if_unchanged(self._conn, row):
            return False
        with self._conn.transaction():
            before = self._cars(row.key)
            rows.write_slim(self._conn, row, form)
            self._require_same_cards(before, self._cars(row.key) if before else {})
        return True

    def _cars(self, key: SheetKey) -> dict[int, str]:
        return {row.id: row.car for row in fetch_rows(self._conn, CARS_OF_SHEET, key._asdict(), binary=True)}

    @staticmethod
    def _require_same_cards(before: dict[int, str], after: dict[int, str]) -> None:
        """Raises if a car's card would differ. Only a car whose row differs needs building."""
        for car_id in before:
            if before[car_id] != after.get(car_id):
                old, new = (build_cards({car_id: cars.get(car_id, "")}).cards for cars in (before, after))
                if [card.full for card in old] != [card.full for card in new]:
                    raise _CardChanged(car_id)


class DietResult(Struct):
    is_dry_run: bool
    slimmed: int = 0
    malformed: int = 0
    refused: int = 0  # Refused by the oracle, or because the archive did not read back.
    without_archive: int = 0
    busy: int = 0
    trained_dictionaries: int = 0
    read_text_bytes: int = 0
    written_slim_bytes: int = 0
    written_archive_bytes: int = 0
    new_keys: list[str] = []
    faults: list[SheetFault] = []

    def count(self, outcome: RowResult) -> None:
        setattr(self, outcome.status, getattr(self, outcome.status) + 1)
        if form := outcome.form:
            self.read_text_bytes += outcome.text_bytes
            self.written_slim_bytes += len(form.slim_zstd)
            self.written_archive_bytes += len(form.entry.texts_zstd) if form.entry else 0
        else:
            add_fault(self.faults, outcome.key, outcome.cause)


def slim_sheets(
    context: DietContext, id_range: IdRange = ALL_IDS, *, is_dry_run: bool = False, retrain: bool = False
) -> DietResult:
    conn, result = context.conn, DietResult(is_dry_run)
    if not is_dry_run:
        text_bytes = fetch_value(conn, QUERIES["text_bytes"], id_range._asdict())
        require_room(context, text_bytes // TEXT_BYTES_PER_WRITTEN_BYTE, "the archive")
        record_size_before(conn, "diet")
    slimmer = _trained_slimmer(context, result, retrain)
    parameters = {
        "last_id": id_range.last_id,
        "whitelist": slimmer.whitelist.fingerprint,
        "dictionary": slimmer.slim_dictionary.digest,
    }
    paths: set[str] = set()
    busy: list[int] | None = None
    with ThreadPoolExecutor(THREADS) as threads:
        batch = DietBatch(conn, slimmer, threads, is_dry_run=is_dry_run)
        for number in range(1, PASSES + 1):
            chosen, busy = parameters | {"only_ids": busy}, []
            for outcomes in context.batches(
                QUERIES["next_ids"], chosen, batch.write, batch.prepare, id_range.first_id - 1
            ):
                paths |= (found := {path for each in outcomes for path in each.unknown_paths})
                note_keys(conn, () if is_dry_run else found)
                for outcome in outcomes:
                    if outcome.status == "busy" and number < PASSES:
                        busy.append(outcome.row_id)
                    else:
                        result.count(outcome)
            if not busy:
                break
    with conn.transaction(force_rollback=True):
        note_keys(conn, paths)
        result.new_keys = list(undecided_keys(conn))
    return result


def return_all_space(context: DietContext) -> ReturnedSpace:
    sheets = return_space(context, "car_configurations")
    archive = return_space(context, "configuration_archive")
    return ReturnedSpace(sheets.returned_bytes + archive.returned_bytes, sheets.lock_seconds)


def _trained_slimmer(context: DietContext, result: DietResult, retrain: bool) -> Slimmer:
    trained = train_where_needed(context.conn, is_forced=retrain)
    result.trained_dictionaries = len(trained)
    # A dry run sees its new dictionaries, and nobody else does.
    with context.conn.transaction(force_rollback=result.is_dry_run):
        store_trained(context.conn, trained)
        return Slimmer(context.conn)
