"""Writers, drains, backfills and crashes in any order: no read is stale, and at rest no stored card is."""

import json
from contextlib import suppress
from decimal import Decimal

import psycopg
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from resources.db.connections import connect
from tazzz_assets.cards.build.builder import build_card
from tazzz_assets.cards.store.outbox import drain_batch, drain_outbox
from tazzz_assets.cards.store.projections import activate_builder, store_cards
from tazzz_assets.cards.store.repricing import reprice_among
from tazzz_assets.cards.verify.health import coverage_by_range
from tazzz_assets.cards.verify.reconcile import rebuild_cards
from tazzz_assets.enrichment import queue, runner
from tazzz_assets.enrichment.glossary.vocabulary import Domain, shipped_glossary
from tazzz_assets.enrichment.translation.enrichers import CITY_NAMES
from tazzz_assets.enrichment.translation.terms import translate_term
from tazzz_assets.ingest.saving.corrections import correct_car
from tazzz_assets.ingest.saving.save import save_listings, set_status
from tazzz_assets.listings.codes import Status
from tazzz_assets.listings.storage import decode_cars, next_car_ids
from tests.fixtures.cars import listing, page, stored_cards, unthrottled

cars = st.sampled_from(["a", "b", "c"])
actors = st.sampled_from([0, 1, 2])
numbers = st.integers(1, 3)
edits = st.sampled_from(
    [
        "UPDATE parsed_cars SET mileage_km = mileage_km + 1",
        "UPDATE parsed_cars SET price_amount = price_amount + 1000",
        "UPDATE parsed_cars SET city = city || '서울'",
        "UPDATE parsed_cars SET status = CASE status WHEN 'sold' THEN 'active' ELSE 'sold' END",
        "DELETE FROM parsed_cars",
    ]
)
NEW_RATE = (
    "INSERT INTO exchange_rates VALUES ('KRW', '2026-05-01', %s)"
    " ON CONFLICT (currency, effective_on) DO UPDATE SET rub_per_unit = excluded.rub_per_unit"
)
# Shrinking a failure would take minutes.
SEARCH = settings(
    max_examples=40, stateful_step_count=25, phases=[Phase.generate], report_multiple_bugs=False
)


class Interleavings(RuleBasedStateMachine):
    """An actor's transaction stays open until a rule ends it. One that would have to wait gives up."""

    def __init__(self, reader, actors):
        super().__init__()
        self.reader, self.actors = reader, actors
        self.is_backfill_owed = False
        reader.execute("DELETE FROM parsed_cars")
        reader.execute("DELETE FROM exchange_rates WHERE currency = 'KRW' AND effective_on = '2026-05-01'")
        activate_builder(reader)
        queue.turn_on(reader, CITY_NAMES)
        with reader.transaction():
            save_listings(reader, [listing("a"), listing("b")])
        reader.execute("UPDATE parsed_cars SET city = '부산' WHERE source_id = 'a'")
        self.stored_revs = {}
        self.enrichers = [
            runner._EnricherBatch(conn, CITY_NAMES, CITY_NAMES.start(conn, None)) for conn in actors
        ]
        # Slow work is under way from the start, so that short runs have late writes too.
        self.backfill_reads()
        for actor in range(len(actors)):
            self.enricher_computes(actor, commits=True)

    def act(self, actor, work, commits):
        conn = self.actors[actor]
        try:
            work(conn)
        except (psycopg.errors.LockNotAvailable, psycopg.errors.QueryCanceled):
            conn.rollback()
        if commits:
            conn.commit()

    def cars_now(self):
        return decode_cars(self.reader, next_car_ids(self.reader, 0, 100))

    @rule(actor=actors, car=cars, number=numbers, commits=st.booleans())
    def save(self, actor, car, number, commits):
        # A read adds a warning to a card whose mileage is implausible.
        record = listing(car, mileage_km=number * 30_000, price_amount=Decimal(number * 10**6))
        self.act(actor, lambda conn: save_listings(conn, [record]), commits)

    @rule(actor=actors, car=cars, edit=edits, commits=st.booleans())
    def type_sql(self, actor, car, edit, commits):
        self.act(actor, lambda conn: conn.execute(f"{edit} WHERE source_id = %s", [car]), commits)

    @rule(actor=actors, number=numbers, commits=st.booleans())
    def correct(self, actor, number, commits):
        def work(conn):
            for car_id in next_car_ids(conn, 0, 1):
                correct_car(conn, car_id, {"power_hp": str(number)})

        self.act(actor, work, commits)

    @rule(actor=actors, status=st.sampled_from([Status.ACTIVE, Status.SOLD]), commits=st.booleans())
    def change_status(self, actor, status, commits):
        self.act(actor, lambda conn: set_status(conn, next_car_ids(conn, 0, 2), status), commits)

    @rule(actor=actors, number=numbers, commits=st.booleans())
    def reprice(self, actor, number, commits):
        def work(conn):
            conn.execute(NEW_RATE, [Decimal(number) / 100])
            reprice_among(conn, next_car_ids(conn, 0, 100))

        self.act(actor, work, commits)

    @rule(actor=actors, commits=st.booleans())
    def enricher_computes(self, actor, commits):
        self.act(actor, lambda conn: self.enrichers[actor].compute(next_car_ids(conn, 0, 100)), commits)

    @rule(actor=actors, commits=st.booleans())
    def enricher_writes_late(self, actor, commits):
        self.act(actor, lambda conn: self.enrichers[actor].write(next_car_ids(conn, 0, 100)), commits)

    @rule(actor=actors, limit=numbers, commits=st.booleans())
    def drain(self, actor, limit, commits):
        self.act(actor, lambda conn: drain_batch(conn, limit), commits)

    @rule()
    def backfill_reads(self):
        self.slow_backfill = [build_card(car) for car in self.cars_now()]

    @rule(actor=actors, commits=st.booleans())
    def backfill_writes_late(self, actor, commits):
        self.act(actor, lambda conn: store_cards(conn, self.slow_backfill), commits)

    @rule(is_ours=st.booleans())
    def switch_builder(self, is_ours):
        activate_builder(self.reader)
        if not is_ours:
            self.reader.execute("UPDATE card_builder SET version = 0")
            with suppress(psycopg.errors.LockNotAvailable):
                self.reader.execute("UPDATE card_projections SET builder_version = 0, card_feed = '{}'")
                self.is_backfill_owed = True

    @rule(actor=actors)
    def commit(self, actor):
        self.actors[actor].commit()

    @rule(actor=actors)
    def crash(self, actor):
        self.actors[actor].rollback()

    @invariant()
    def every_read_equals_the_live_build(self):
        live = {car.id: json.loads(build_card(car).feed) for car in self.cars_now() if car.status == "active"}
        served = {card["id"]: card for card in page(self.reader)["items"]}
        assert served.keys() == live.keys()
        for car_id, card in served.items():
            assert {name: card.get(name) for name in live[car_id]} == live[car_id]

    @invariant()
    def no_stored_card_gives_way_to_an_older_one(self):
        revs = dict(self.reader.execute("SELECT car_id, rev FROM card_projections").fetchall())
        assert all(rev >= self.stored_revs.get(car_id, 0) for car_id, rev in revs.items())
        self.stored_revs = revs

    @invariant()
    def no_translation_outlives_its_source(self):
        for car in self.cars_now():
            assert car.city_ru in (None, translate_term(shipped_glossary(), Domain.CITY, car.city).text)

    def teardown(self):
        for conn in self.actors:
            conn.commit()
        activate_builder(self.reader)
        drain_outbox(self.reader)
        if any(coverage.neglected for coverage in coverage_by_range(self.reader).values()):
            assert self.is_backfill_owed, "only a change of builder may leave work for a backfill"
            rebuild_cards(unthrottled(self.reader))
        assert stored_cards(self.reader) == [build_card(car) for car in self.cars_now()]
        assert all(car.price_rub for car in self.cars_now())


def test_any_interleaving_keeps_cards_true(db, database_url):
    connections = [connect(database_url, autocommit=False) for _ in range(3)]
    try:
        for conn in (db, *connections):
            conn.execute("SET lock_timeout = '5ms'")
            conn.commit()
        run_state_machine_as_test(lambda: Interleavings(db, connections), settings=SEARCH)
    finally:
        for conn in connections:
            conn.close()
