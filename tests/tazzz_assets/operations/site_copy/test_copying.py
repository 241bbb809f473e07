from datetime import UTC, datetime
from decimal import Decimal

import msgspec
import pytest
from psycopg.sql import SQL, Identifier

from resources.errors import OperatorError
from resources.settings import Settings
from tazzz_assets.cards.build.builder import build_card
from tazzz_assets.cards.store.outbox import drain_outbox
from tazzz_assets.cards.verify.health import inspect_car
from tazzz_assets.enrichment.runner import run_enricher
from tazzz_assets.enrichment.translation.enrichers import GLOSSARY_ENRICHERS
from tazzz_assets.ingest.glossary.importer import import_glossary
from tazzz_assets.ingest.journal import list_rejects
from tazzz_assets.ingest.reparse import reparse_cars
from tazzz_assets.ingest.saving.corrections import correct_car
from tazzz_assets.listings.codes import PriceKind, RecordKind
from tazzz_assets.operations.site_copy import walk
from tests.fixtures.cars import (
    bare,
    car,
    listing,
    queued,
    save,
    set_rate,
    set_today,
    stored_card,
    unthrottled,
    value,
)
from tests.fixtures.sheets import new_sheet, store, text_rows
from tests.fixtures.site import car_row

OWNERS = {
    "trim_ru": "Престиж от владельца",
    "color_ru": "Белоснежный",
    "city_ru": "Сеул (столица)",
    "options_ru": ["Люк в крыше", "Тёплые, продуваемые кресла"],
    "description_ru": "Без аварий, один владелец",
}


def counts(report):
    return report.created, report.updated, report.unchanged, report.rejected


def translations(db, car_id):
    return {column: getattr(car(db, car_id), column) for column in OWNERS}


def causes(report):
    return {note.file.rpartition(" ")[2]: note.cause for note in report.first_rejects}


def versions(db, *, but=()):
    """Returns the version of every row and sequence, which a write changes even if it changes no value."""
    tables = db.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall()
    query = SQL("SELECT ctid::text, xmin::text FROM {} ORDER BY 1")
    rows = {name: db.execute(query.format(Identifier(name))).fetchall() for (name,) in tables}
    rows |= dict(db.execute("SELECT sequencename, last_value FROM pg_sequences").fetchall())
    return {name: each for name, each in rows.items() if not name.startswith(but)}


def assert_card_is_current(db, car_id):
    assert stored_card(db, car_id) == msgspec.json.decode(build_card(car(db, car_id)).full)
    assert value(db, "SELECT rev FROM card_projections WHERE car_id = %s", car_id) == car(db, car_id).rev


def test_a_car_keeps_its_id_status_dates_photos_and_sheet_and_gets_a_price_and_a_card(db, site):
    set_today(db, "2026-05-01")
    set_rate(db, "KRW", Decimal("0.06"))
    site.add(
        car_row(70, config_car_id="5"), car_row(900, state="SOLD", source="KB"), car_row(901, state="HIDDEN")
    )
    report = site.copy_to(db)
    assert (counts(report), report.unreadable) == ((3, 0, 0, 0), {})

    copied = car(db, 70)
    assert (copied.platform, copied.source_id, copied.make) == ("encar", "40000070", "Hyundai")
    assert (copied.year, copied.month, copied.mileage_km, copied.fuel) == (2023, 5, 52_000, "petrol")
    assert (copied.price_amount, copied.price_currency, copied.price_rub) == (30_000_000, "KRW", 1_800_000)
    assert (copied.displacement_cc, copied.config_car_id) == (2497, 5)
    assert copied.photos == ["https://photos.example/70/1.jpg", "https://photos.example/70/2.jpg"]
    assert copied.first_seen_at == datetime(2025, 3, 1, 9, tzinfo=UTC)
    assert value(db, "SELECT max(last_seen_at) FROM parsed_cars") == datetime(2025, 4, 1, 3, tzinfo=UTC)
    assert [car(db, 900).status, car(db, 900).platform, car(db, 901).status] == [
        "sold",
        "kbchachacha",
        "removed",
    ]
    assert translations(db, 70) == OWNERS
    assert_card_is_current(db, 70)
    assert queued(db) == []


def test_unmapped_columns_and_unreadable_values_are_reported_and_kept(db, site):
    site.add_cars(1, mileage="많이", spec_7="4WD", inspection_json='{"sheet": 1}', color_ru="흰색")
    report = site.copy_to(db)
    assert {"spec_7", "price_rub", "public_id", "views, %"} < set(report.plan.cars.unmapped)
    assert report.unreadable.keys() == {"mileage", "inspection_json", "color_ru"}
    assert report.unreadable["mileage"].examples == ["car 1: '많이' is not a number"]
    assert (car(db).mileage_km, car(db).inspection, car(db).color_ru.lower()) == (None, None, "белый")
    raw = msgspec.json.decode(inspect_car(db, 1, with_raw=True)["raw"]["site_copy"])
    kept = {
        "mileage": "많이",
        "spec_7": "4WD",
        "inspection_json": '{"sheet": 1}',
        "thumbnail_hash": "\\x00ff",
    }
    assert raw.items() >= kept.items()


def test_a_bad_row_costs_only_itself_and_is_tried_again(db, site):
    db.execute("ALTER TABLE parsed_cars ADD CHECK (power_hp <> 666)")
    site.add_cars(1, 8)
    site.add(car_row(2, state="PENDING"), car_row(3, source="olx"), car_row(4, brand=None), car_row(-5))
    site.add(car_row(6, external_id="40000001"), car_row(7, power=666))
    report = site.copy_to(db)
    assert counts(report) == (2, 0, 0, 6)
    for key, words in {
        "2": "state: 'PENDING' is not a known status",
        "3": "source: 'olx' is not a known platform",
        "4": "no make",
        "-5": "1 or more",
        "6": "encar/40000001 is car 1 already",
        "7": "cannot be saved",
    }.items():
        assert words in causes(report)[key]
    total, rejects = list_rejects(db, 10)
    assert (total, any("PENDING" in reject.raw for reject in rejects)) == (6, True)

    site.map_file.write_text(site.map_file.read_text().replace("HIDDEN", "PENDING"))
    assert counts(site.copy_to(db)) == (1, 0, 2, 5)


def test_ids_and_adverts_that_other_cars_hold_are_not_taken(db, site):
    save(db, listing("local"), listing("40000050"), listing("40000003"))
    before = [car(db, 1), car(db, 2)]
    site.add_cars(1, 3, 50)
    report = site.copy_to(db)
    assert causes(report) == {
        "1": "its id is held here by another car, encar/local",
        "50": "encar/40000050 is car 2 already",
    }
    assert counts(report) == (0, 1, 0, 2)
    assert [car(db, 1), car(db, 2)] == before
    assert any("3 cars here" in warning for warning in report.plan.warnings)


def test_the_sequence_moves_before_the_first_car_and_leaves_the_site_room(db, other_db, site, monkeypatch):
    site.add_cars(1, 2, 500)
    read = walk.Walk._read
    monkeypatch.setattr(walk.Walk, "_read", lambda *given: (save(other_db, listing("new")), read(*given)))
    assert counts(site.copy_to(db)) == (3, 0, 0, 0)
    assert value(db, "SELECT id FROM parsed_cars WHERE source_id = 'new'") == 10_000_501
    site.add_cars(501)
    assert (site.copy_to(db).plan.new_ids_after, car(db, 501).source_id) == (None, "40000501")
    site.add_cars(6_000_000)
    assert site.copy_to(db).plan.new_ids_after == 16_000_000


def test_a_repeat_writes_nothing_and_a_dry_run_predicts_and_writes_nothing(db, site):
    site.add_cars(1, 2, 3)
    site.add(car_row(4, external_id="40000001"))
    site.add_sheets(new_sheet(5))
    before = versions(db)
    dry = site.copy_to(db, batch_rows=2, is_dry_run=True)
    assert versions(db) == before
    assert msgspec.structs.replace(dry, is_dry_run=False) == site.copy_to(db, batch_rows=2)
    assert (counts(dry), counts(dry.configurations)) == ((3, 0, 0, 1), (1, 0, 0, 0))

    before = versions(db, but="import")
    again = site.copy_to(db)
    assert (counts(again), counts(again.configurations)) == ((0, 0, 3, 1), (0, 0, 1, 0))
    assert versions(db, but="import") == before


def test_a_repeat_brings_what_changed_there_and_keeps_what_is_newer_here(db, site):
    site.add_cars(1, 2, 3, 4)
    site.copy_to(db)
    price = {"price_kind": PriceKind.SALE, "price_amount": Decimal(25_000_000), "price_currency": "KRW"}
    save(db, bare(RecordKind.SEARCH, "40000001", **price))
    correct_car(db, 2, {"mileage_km": "7"})
    site.conn.execute(
        """
        UPDATE parsed_cars SET "views, %" = 9;
        UPDATE parsed_cars SET state = 'SOLD', power = NULL, color = '진주색', city_ru = NULL,
            description = '새 글', description_ru = 'Новый текст' WHERE id = 1;
        UPDATE parsed_cars SET mileage = '60000' WHERE id = 2;
        UPDATE parsed_cars SET created_at = '2024-01-01 03:00' WHERE id = 3
        """
    )
    assert counts(site.copy_to(db, is_dry_run=True)) == counts(site.copy_to(db)) == (0, 3, 1, 0)
    first = car(db)
    assert (first.status, first.power_hp, first.price_amount) == ("sold", None, 25_000_000)
    assert translations(db, 1) == OWNERS | {"city_ru": "Сеул", "description_ru": "Новый текст"}
    assert (car(db, 2).mileage_km, car(db, 2).corrections["mileage_km"].was) == (7, 60_000)
    assert car(db, 3).first_seen_at == datetime(2024, 1, 1, tzinfo=UTC)
    for car_id in (1, 2, 3):
        assert_card_is_current(db, car_id)


def test_a_mileage_that_changed_there_yields_to_one_that_was_observed_later(db, site):
    site.add_cars(1, 2)
    site.copy_to(db)
    save(db, bare(RecordKind.SEARCH, "40000001", mileage_km=70_000))
    site.conn.execute("UPDATE parsed_cars SET mileage = '60000'")
    site.copy_to(db)
    assert (car(db).mileage_km, car(db, 2).mileage_km) == (70_000, 60_000)


def test_a_net_price_lasts_as_long_as_its_price(db, site):
    site.add_cars(1, 2)
    site.copy_to(db)
    db.execute("UPDATE parsed_cars SET net_price_amount = 25e6")
    site.conn.execute("UPDATE parsed_cars SET mileage = '60000', price = 2700 + 300 * (id - 1)")
    site.copy_to(db)
    assert (car(db).price_amount, car(db).net_price_amount) == (27_000_000, None)
    assert (car(db, 2).mileage_km, car(db, 2).net_price_amount) == (60_000, 25_000_000)


def test_a_car_deleted_there_is_removed_unless_too_many_are(db, site):
    site.add_cars(1, 2, 3)
    site.copy_to(db)
    site.conn.execute("DELETE FROM parsed_cars WHERE id > 1")
    assert "2 of the 3 copied cars" in site.copy_to(db).not_retired
    assert site.copy_to(db, max_retired_share=1, is_dry_run=True).retired == 2
    assert car(db, 2).status == "active"
    assert (site.copy_to(db, max_retired_share=1).retired, car(db, 2).status) == (2, "removed")
    site.add_cars(2)
    assert (site.copy_to(db).updated, car(db, 2).status, car(db, 3).status) == (1, "active", "removed")


def test_the_owners_translations_survive_every_writer(db, site, tmp_path):
    site.add_cars(1)
    site.copy_to(db)
    respelled = {
        "description": "무사고\n1인 소유",
        "options": ["열선, 통풍 시트", "선루프"],
        "trim": "프레스티지",
    }
    assert save(db, listing("40000001", mileage_km=1, raw=b"", **respelled)) == {"updated": 1}
    assert translations(db, 1) == OWNERS
    for enricher in GLOSSARY_ENRICHERS:
        run_enricher(unthrottled(db), enricher, Settings(_env_file=None))
    assert reparse_cars(unthrottled(db)).rejected == 0
    (tmp_path / "color.csv").write_text("domain,term,translation\ncolor,흰색,Молочный\n")
    save(db, listing("other"))
    assert import_glossary(unthrottled(db), tmp_path / "color.csv").updated_cars == 1
    correct_car(db, 1, {"model_year": "2022"})
    drain_outbox(db)
    assert translations(db, 1) == OWNERS
    assert "Белоснежный" in msgspec.json.encode(stored_card(db)).decode()


def test_a_translation_goes_with_its_source(db, site):
    site.add_cars(1, 2, 3)
    site.copy_to(db)
    save(db, bare(RecordKind.DETAIL, "40000001", color="검정색"))
    correct_car(db, 2, {"color": "검정색"})
    db.execute("UPDATE parsed_cars SET color = '검정색' WHERE id = 3")
    run_enricher(unthrottled(db), GLOSSARY_ENRICHERS[0], Settings(_env_file=None))
    black = car(db).color_ru
    assert black.lower().replace("ё", "е") == "черный"
    assert [translations(db, car_id) for car_id in (1, 2, 3)] == [OWNERS | {"color_ru": black}] * 3


def test_a_car_copied_under_its_adverts_id_is_found_by_the_platforms(db, site):
    site.add_cars(1)
    site.copy_to(db)
    assert save(db, listing("39000000", advert_ids=["40000001"], mileage_km=7)) == {"updated": 1}
    assert (car(db).source_id, car(db).mileage_km) == ("39000000", 7)
    site.conn.execute("UPDATE parsed_cars SET state = 'SOLD'")
    assert counts(site.copy_to(db)) == (0, 1, 0, 0)
    assert (car(db).source_id, car(db).status) == ("39000000", "sold")


def test_sheets_are_copied_byte_for_byte_and_a_repeat_keeps_their_diet(db, site):
    sheets = [new_sheet(1), new_sheet(2), new_sheet(3)._replace(config_json="{broken", properties_json="")]
    site.add_sheets(*sheets, new_sheet(1), series_name="A4")
    site.add_sheets(new_sheet(4), new_sheet(4, other=1), new_sheet("x"))
    report = site.copy_to(db, batch_rows=2)
    assert (counts(report.configurations), report.rejected) == ((3, 0, 0, 2), 2)
    texts = "SELECT config_car_id, config_json, properties_json, config_json_ru, properties_json_ru"
    assert db.execute(f"{texts} FROM car_configurations ORDER BY 1").fetchall() == [
        each[:5] for each in sheets
    ]

    store(db, *sheets[:2])
    slim = text_rows(db)
    site.conn.execute("UPDATE car_configurations SET updated_at = now()")
    assert counts(site.copy_to(db).configurations) == (0, 0, 3, 2)
    assert text_rows(db) == slim
    site.conn.execute("UPDATE car_configurations SET config_json = config_json || ' ' WHERE car_id = '2'")
    assert counts(site.copy_to(db).configurations) == (0, 1, 2, 2)
    rows = db.execute(
        "SELECT config_json FROM car_configurations WHERE config_car_id < 3 ORDER BY config_car_id"
    )
    assert rows.fetchall() == [(None,), (f"{sheets[1].config_json} ",)]
    store(db, new_sheet(9))
    assert any(each.startswith("1 spec sheets here") for each in site.copy_to(db).plan.warnings)


def test_batches_are_cut_by_weight(db, site, monkeypatch):
    monkeypatch.setattr("resources.db.batches.MAX_BATCH_BYTES", 15_000)
    monkeypatch.setattr(walk, "MAX_ROW_BYTES", 50_000)
    site.add_cars(1, 2, 3, 4, spec_1="x" * 10_000)
    site.add_cars(5, spec_1="x" * 60_000)
    assert counts(site.copy_to(db)) == (4, 0, 0, 1)
    # One statement inserts a batch, and so one transaction.
    assert value(db, "SELECT count(DISTINCT xmin::text) FROM site_copy_cars") == 2


def test_a_second_copy_at_once_is_refused(db, other_db, site):
    def copy_too(plan):
        with pytest.raises(OperatorError, match="Another copy"):
            site.copy_to(other_db)

    site.add_cars(1)
    assert site.copy_to(db, on_plan=copy_too).created == site.copy_to(other_db).unchanged == 1
