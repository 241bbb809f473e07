"""The oracles: every column, every writer and every platform ends in a stored card equal to a live build."""

import re
from datetime import date, timedelta
from enum import Enum
from pathlib import Path
from typing import NamedTuple, get_args

import msgspec
import pytest

from infra.demo.generator.population import generate_cars, remove_generated
from infra.demo.price_cuts import cut_demo_prices
from resources.settings import Settings
from resources.settings.rollout import ProjectionMode
from tazzz_assets.audience.visitors import own_listings
from tazzz_assets.cards.build.builder import build_card
from tazzz_assets.cards.read.reading import CardRead, Form
from tazzz_assets.cards.read.selection import select_car
from tazzz_assets.cards.store.outbox import drain_outbox
from tazzz_assets.cards.store.repricing import reprice_all
from tazzz_assets.enrichment.registry import ENRICHERS
from tazzz_assets.enrichment.runner import run_enricher
from tazzz_assets.ingest.glossary.importer import import_glossary
from tazzz_assets.ingest.importing.importer import import_paths
from tazzz_assets.ingest.reparse import reparse_cars
from tazzz_assets.ingest.saving.corrections import correct_car
from tazzz_assets.ingest.saving.save import set_status
from tazzz_assets.listings import storage
from tazzz_assets.listings.codes import Status
from tazzz_assets.listings.derived import COLUMN_TYPES
from tazzz_assets.listings.model import Car
from tazzz_assets.listings.packing import PACKED_COLUMNS
from tazzz_assets.operations.monitoring.old_data import cutoff_of, prune_gone_cars
from tests.fixtures.cars import RECORD, REPORT, car, listing, queued, save, stored_cards, unthrottled
from tests.fixtures.servers import Answer, completion, jpeg
from tests.fixtures.site import copy_without_a_site

ROOT = Path(__file__).parents[4]
# The tables that the builder's input comes from. Each needs the triggers of parsed_cars.
INPUT_TABLES = {"parsed_cars"}
# The columns that the trigger ignores, and so the builder must too.
BOOKKEEPING = {
    "rev",
    "saved_at",
    "last_seen_at",
    "source_rank",
    "search_words",
    "source_name",
    "stated_prices",
}
BOOKKEEPING |= {f"{fact}_seen_at" for fact in ("price", "mileage", "status", "facts")}
# A trigger derives these, whatever a writer gives.
DERIVED_FLAGS = {"has_photos", "has_accidents", "is_unsound", "option_bits"}
WRITING = re.compile(
    r"(?:INSERT\s+INTO|UPDATE|DELETE\s+FROM|MERGE\s+INTO|COPY)\s+parsed_cars"
    r"|(?<!def )\b(?:insert_cars|update_cars|write_cars)\(",
    re.IGNORECASE,
)
# Packing changes no car, as its own tests show.
NOT_WRITERS = ("tazzz_assets/operations/packing/", "infra/schema", "infra/migrations/", "infra/benchmarks/")
NOT_WRITERS += ("tazzz_assets/ingest/sources/recognition",)  # It renames a source, which no card shows.


def live_cards(db):
    return [build_card(each) for each in storage.decode_cars(db, storage.next_car_ids(db, 0, 1000))]


def test_on_all_eight_platforms_the_stored_card_is_the_live_build_byte_for_byte(db):
    generate_cars(db, 100, seed=3)
    assert len(storage.count_by_platform(db)) >= 8
    assert stored_cards(db) == live_cards(db)
    for car_id in range(1, 101):
        for form in Form:
            reads = [CardRead(select_car(car_id), form, mode) for mode in ProjectionMode]
            assert (
                len({read.finish(db.execute(*read.statement()).fetchall()).items[0] for read in reads}) == 1
            )


def another_value(name, present):
    kind = (*get_args(COLUMN_TYPES[name]), COLUMN_TYPES[name])[0]
    if isinstance(present, msgspec.Struct | list | dict):
        return None
    if get_args(kind):
        return ["https://photos.example/x"] if kind.__origin__ is list else {}
    if issubclass(kind, Enum):
        return next(code for code in kind if code != present)
    if issubclass(kind, date):
        return (present or date(2026, 1, 1)) - timedelta(days=1)
    if issubclass(kind, msgspec.Struct):
        return {}
    return {bool: not present, str: f"{present}X"}.get(kind) if kind in (bool, str) else (present or 0) + 1


def test_a_change_to_any_column_rebuilds_the_card(db):
    save(db, listing(inspection=REPORT, accident_record=RECORD, power_hp=198))
    shown = db.execute("SELECT * FROM parsed_cars JOIN car_texts USING (id)").description
    columns = {column.name for column in shown if not column.name.startswith(("plain_", "packed_"))}
    before = car(db)
    for name in sorted(columns - BOOKKEEPING - DERIVED_FLAGS - {"id"}):
        given = msgspec.json.encode({name: another_value(name, getattr(before, name))}).decode()
        with db.transaction(force_rollback=True):
            table = "car_texts" if name in PACKED_COLUMNS else "parsed_cars"
            db.execute(
                f'UPDATE {table} SET "{name}" = (json_populate_record(NULL::{table}, %s))."{name}"',
                [given],
            )
            assert (car(db).rev > before.rev, queued(db)) == (True, [1]), name
            drain_outbox(db)
            assert (stored_cards(db), queued(db)) == (live_cards(db), []), name


def test_the_builder_reads_no_column_that_the_trigger_ignores(db):
    read = set()

    class Watched(Car):
        def __getattribute__(self, name):
            read.add(name)
            return super().__getattribute__(name)

    generate_cars(db, 50, seed=3)
    for each in storage.decode_cars(db, range(1, 51)):
        build_card(Watched(**msgspec.structs.asdict(each)))
    assert read & BOOKKEEPING == {"rev"}, "rev only labels the card"
    assert {"mileage_km", "inspection_ru"} < read


def test_the_builders_input_comes_from_the_registered_tables_alone(db):
    with db.transaction():
        storage.read_rows(db, [1])
        opened = db.execute(
            "SELECT relname FROM pg_locks JOIN pg_class ON oid = relation"
            " WHERE pid = pg_backend_pid() AND relkind = 'r' AND relnamespace = 'public'::regnamespace"
        )
        assert {name for (name,) in opened} == INPUT_TABLES


class Stage(NamedTuple):
    db: object
    folder: Path
    server: object

    def file(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def enrich(self, name):
        settings = Settings(
            _env_file=None,
            home=self.folder,
            llm_base_url=self.server.url,
            llm_model="small",
            photo_mirror=True,
            photo_extra_hosts=self.server.host,
            photo_min_free_disk_mb=0,
        )
        (enricher,) = (each for each in ENRICHERS if each.name == name)
        return run_enricher(unthrottled(self.db), enricher, settings)


class Writer(NamedTuple):
    source: str  # The file, without its suffix, that holds the write.
    write: object
    prepare: str = "SELECT"
    is_in_same_transaction: bool = False


def enricher(name, change):
    return Writer(
        "tazzz_assets/enrichment/runner", lambda stage: stage.enrich(name), f"UPDATE parsed_cars SET {change}"
    )


WRITERS = {
    "site_copy": Writer(
        "tazzz_assets/operations/site_copy/car_store",
        lambda stage: copy_without_a_site(stage.db, 1, 99),
        is_in_same_transaction=True,
    ),
    "save": Writer(
        "tazzz_assets/ingest/saving/save",
        lambda stage: save(stage.db, listing(1, year=2020)),
        is_in_same_transaction=True,
    ),
    "storage": Writer(
        "tazzz_assets/listings/storage",
        lambda stage: save(stage.db, listing("new")),
        is_in_same_transaction=True,
    ),
    "status": Writer(
        "tazzz_assets/ingest/saving/save",
        lambda stage: set_status(stage.db, [1], Status.SOLD),
        is_in_same_transaction=True,
    ),
    "reparse": Writer(
        "tazzz_assets/ingest/reparse",
        lambda stage: reparse_cars(unthrottled(stage.db), [4]),
        "UPDATE parsed_cars SET color = NULL WHERE id = 4",
        is_in_same_transaction=True,
    ),
    "repricing": Writer(
        "tazzz_assets/cards/store/repricing",
        lambda stage: (
            stage.db.execute("INSERT INTO exchange_rates VALUES ('KRW', '2026-05-01', 0.07)"),
            reprice_all(unthrottled(stage.db)),
        ),
        is_in_same_transaction=True,
    ),
    "own listing": Writer(
        "tazzz_assets/audience/visitors/own_listings",
        lambda stage: own_listings.create(stage.db, "ann", {"make": "Kia", "model": "Rio", "year": 2020}, 5),
        is_in_same_transaction=True,
    ),
    "removing generated cars": Writer(
        "infra/demo/generator/population",
        lambda stage: remove_generated(unthrottled(stage.db)),
        "UPDATE parsed_cars SET is_synthetic = id = 1",
        is_in_same_transaction=True,
    ),
    "the demo's price cuts": Writer(
        "infra/demo/price_cuts",
        lambda stage: cut_demo_prices(stage.db),
        "INSERT INTO parsed_cars (id, platform, source_id, is_synthetic, price_amount, price_currency)"
        " VALUES (8, 'encar', '8', true, 30000000, 'KRW')",
    ),
    "pruning": Writer(
        "tazzz_assets/operations/monitoring/old_data",
        lambda stage: prune_gone_cars(
            unthrottled(stage.db), Settings(_env_file=None, home=stage.folder), cutoff_of(0)
        ),
        "UPDATE parsed_cars SET status = 'sold' WHERE id = 1",
        is_in_same_transaction=True,
    ),
    "correction": Writer(
        "tazzz_assets/ingest/saving/corrections", lambda stage: correct_car(stage.db, 1, {"year": "2020"})
    ),
    "glossary": Writer(
        "tazzz_assets/enrichment/translation/retranslation",
        lambda stage: import_glossary(unthrottled(stage.db), stage.file("terms.tsv", "흰색\tСнежный\n")),
    ),
    "translations": enricher("translations", "color = '검정색'"),
    "foreign_write_back": enricher("foreign_write_back", "make = '기아'"),
    "canonical_trims": enricher("canonical_trims", "trim_canonical = NULL"),
    "city_names": enricher("city_names", "city = '부산'"),
    "body_classes": enricher("body_classes", "body_class = NULL"),
    "vehicle_facts": enricher("vehicle_facts", "year = 2024"),
    "sheet_figures": enricher(
        "sheet_figures",
        "config_car_id = 7; INSERT INTO car_configurations (config_car_id) VALUES (7);"
        " INSERT INTO configuration_figures VALUES (7, 'dongchedi', 0, 'petrol', NULL, NULL, 198)",
    ),
    "power_estimates": enricher("power_estimates", "power_hp = CASE WHEN id > 1 THEN 198 END"),
    "free_text": enricher("free_text", "plain_description = '무사고'"),
    "photos": enricher("photos", "photos = ARRAY[current_setting('tazzz.stand_in') || '/1.jpg']"),
}


def writers_under(root):
    writing = (
        path.relative_to(root).with_suffix("").as_posix()
        for folder in ("api", "infra", "resources", "sensors", "tazzz_assets")
        for path in (root / folder).rglob("*")
        if path.suffix in (".py", ".sql") and WRITING.search(path.read_text())
    )
    return {name for name in writing if not name.startswith(NOT_WRITERS)}


def test_the_scan_finds_lower_case_sql_under_infra(tmp_path):
    for folder in ("cli", "migrations"):
        (tmp_path / "infra" / folder).mkdir(parents=True)
        (tmp_path / "infra" / folder / "fix.sql").write_text("update parsed_cars set year = 2020")
    assert writers_under(tmp_path) == {"infra/cli/fix"}


def test_every_writer_is_registered():
    writing = writers_under(ROOT)
    assert writing == {writer.source for writer in WRITERS.values()}, "add the new writer to WRITERS"
    assert {each.name for each in ENRICHERS} <= WRITERS.keys()


@pytest.mark.parametrize("name", WRITERS)
def test_a_writers_change_leads_to_a_rebuilt_card(db, tmp_path, server, name):
    writer, stage = WRITERS[name], Stage(db, tmp_path, server)
    server.answer = lambda request: completion("Без аварий") if request.body else Answer(jpeg())
    save(db, *(listing(number, mileage_km=number * 1000) for number in (1, 2, 3)))
    import_paths(db, [stage.file("cars.csv", "id,make,model,year,color\n4,Kia,Rio,2020,Белый\n")])
    db.execute("SELECT set_config('tazzz.stand_in', %s, false)", [server.url])
    db.execute(writer.prepare)
    drain_outbox(db)
    before = [full for *_, full in stored_cards(db)]

    writer.write(stage)
    if not writer.is_in_same_transaction:
        drain_outbox(db)
    assert (stored_cards(db), queued(db)) == (live_cards(db), [])
    assert [full for *_, full in stored_cards(db)] != before
