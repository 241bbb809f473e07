"""The diet: slims every row that has text, or that an earlier whitelist or dictionary slimmed."""

from concurrent.futures import ThreadPoolExecutor

from msgspec import Struct

from resources.db.queries import load_queries
from tazzz_assets.cards.store.ranges import IdRange
from tazzz_assets.configurations.diet.batch import DietBatch, RowOutcome
from tazzz_assets.configurations.diet.ranges import ALL_IDS
from tazzz_assets.configurations.diet.report import record_size_before
from tazzz_assets.configurations.diet.space import Returned, require_room, return_space
from tazzz_assets.configurations.diet.training import store_trained, train_where_needed
from tazzz_assets.configurations.diet.work import Fault, Work, add_fault
from tazzz_assets.configurations.storage.keys import note_keys, undecided_keys
from tazzz_assets.configurations.storage.slimming import Slimmer

QUERIES = load_queries(__file__)
OUTSIDE_READERS_WARNING = (
    "The diet empties config_json, properties_json, config_json_ru and properties_json_ru: "
    "anything outside tazzz that reads these columns will stop working. "
    "The text goes to an archive, and `tazzz configs restore` puts it back."
)
PASSES = 3
# The slim form and the archive take about an eighth of the room that the stored text does.
TEXT_BYTES_PER_WRITTEN_BYTE = 5


class Dieted(Struct):
    is_dry_run: bool
    slimmed: int = 0
    malformed: int = 0
    refused: int = 0  # By the oracle, or because the archive did not read back.
    without_archive: int = 0
    busy: int = 0
    trained_dictionaries: int = 0
    read_text_bytes: int = 0
    written_slim_bytes: int = 0
    written_archive_bytes: int = 0
    new_keys: list[str] = []
    faults: list[Fault] = []

    def count(self, outcome: RowOutcome) -> None:
        setattr(self, outcome.fate, getattr(self, outcome.fate) + 1)
        if form := outcome.form:
            self.read_text_bytes += outcome.text_bytes
            self.written_slim_bytes += len(form.slim_zstd)
            self.written_archive_bytes += len(form.entry.texts_zstd) if form.entry else 0
        else:
            add_fault(self.faults, outcome.key, outcome.cause)


def slim_sheets(
    work: Work, id_range: IdRange = ALL_IDS, *, is_dry_run: bool = False, retrain: bool = False
) -> Dieted:
    conn, result = work.conn, Dieted(is_dry_run)
    if not is_dry_run:
        ((text_bytes,),) = conn.execute(QUERIES["text_bytes"], id_range._asdict()).fetchall()
        require_room(work, text_bytes // TEXT_BYTES_PER_WRITTEN_BYTE, "the archive")
        record_size_before(conn, "diet")
    slimmer = _trained_slimmer(work, result, retrain)
    parameters = {
        "last_id": id_range.last_id,
        "whitelist": slimmer.whitelist.fingerprint,
        "dictionary": slimmer.slim_dictionary.digest,
    }
    paths: set[str] = set()
    busy: list[int] | None = None
    with ThreadPoolExecutor(work.settings.diet_threads) as threads:
        batch = DietBatch(conn, slimmer, threads, is_dry_run=is_dry_run)
        for number in range(1, PASSES + 1):
            chosen, busy = parameters | {"only_ids": busy}, []
            for outcomes in work.batches(
                QUERIES["next_ids"], chosen, batch.write, batch.prepare, id_range.first_id - 1
            ):
                paths |= (found := {path for each in outcomes for path in each.unknown_paths})
                note_keys(conn, () if is_dry_run else found)
                for outcome in outcomes:
                    if outcome.fate == "busy" and number < PASSES:
                        busy.append(outcome.row_id)
                    else:
                        result.count(outcome)
            if not busy:
                break
    with conn.transaction(force_rollback=True):
        note_keys(conn, paths)
        result.new_keys = list(undecided_keys(conn))
    return result


def return_all_space(work: Work) -> Returned:
    sheets = return_space(work, "car_configurations")
    archive = return_space(work, "configuration_archive")
    return Returned(sheets.returned_bytes + archive.returned_bytes, sheets.lock_seconds)


def _trained_slimmer(work: Work, result: Dieted, retrain: bool) -> Slimmer:
    trained = train_where_needed(work.conn, is_forced=retrain)
    result.trained_dictionaries = len(trained)
    # A dry run sees its new dictionaries, and nobody else does.
    with work.conn.transaction(force_rollback=result.is_dry_run):
        store_trained(work.conn, trained)
        return Slimmer(work.conn)
