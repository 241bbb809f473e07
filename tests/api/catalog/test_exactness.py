"""A reply reflects every commit made before its request, whoever wrote it."""

import os
import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx
import pytest

from resources.db.connections import connect
from tazzz_assets.catalog import filters, picking
from tazzz_assets.catalog.sorts import Sort
from tests.fixtures import catalog
from tests.fixtures.catalog import (
    SORTS,
    assert_counts_are_exact,
    assert_page_is_exact,
    change,
    change_market,
    insert,
    random_car,
    random_filters,
)
from tests.fixtures.processes import PLAIN_HTTP, eventually, free_ports

# With limits so low, a few hundred cars are scanned, ranked, caught up and folded as half a million are.
SERVE = """
from infra.processes import serve_api
from tazzz_assets.catalog import follower, picking
follower.FOLD_FROM_ROWS, follower.FOLD_PAUSE_SECONDS = {fold_from_rows}, 0.01
follower.MAX_REQUEST_CHANGES, picking.FIRST_SCAN_ROWS, picking.MAX_SCAN_ROWS = 40, 8, 32
serve_api.main()
"""


@pytest.fixture
def two_apis(database_url, tmp_path):
    """Two processes, of which one folds its tail all the time and the other seldom."""

    def is_ready(client):
        with suppress(httpx.TransportError):
            return client.get("/ready").status_code == 200

    with ExitStack() as held:
        clients = []
        for port, fold_from_rows in zip(free_ports(2), (5, 400), strict=True):
            own = {"TAZZZ_HOME": tmp_path, "TAZZZ_DATABASE_URL": database_url, "TAZZZ_API_PORT": str(port)}
            command = [sys.executable, "-P", "-c", SERVE.format(fold_from_rows=fold_from_rows)]
            process = held.enter_context(subprocess.Popen(command, env=os.environ | own, cwd=tmp_path))
            held.callback(process.terminate)
            clients.append(
                held.enter_context(httpx.Client(base_url=f"http://127.0.0.1:{port}", **PLAIN_HTTP))
            )
        eventually(lambda: all(map(is_ready, clients)))
        yield clients


def test_the_oracle_knows_every_filter_and_sort():
    assert (catalog.LISTS.keys(), catalog.RANGES.keys()) == (filters.LISTS.keys(), filters.RANGES.keys())
    assert SORTS.keys() == set(Sort)


def test_two_processes_agree_with_plain_sql_whatever_is_written(two_apis, db, other_db):
    dice = random.Random(1)

    def some(share):
        # Even ids, so that the late transaction and the others never wait for each other.
        return f"mod(id, {2 * share}) = {2 * dice.randrange(share)}"

    def write_late():
        other_db.execute(dice.choice(["COMMIT", "COMMIT", "ROLLBACK"]))
        other_db.execute("BEGIN")
        insert(other_db, [random_car(dice)])
        change(other_db, dice, f"mod(id, 30) = {2 * dice.randrange(15) + 1}")

    def truncate():
        other_db.execute("COMMIT")
        db.execute("TRUNCATE parsed_cars RESTART IDENTITY CASCADE")
        insert(db, [random_car(dice) for _ in range(300)])

    writes = [
        lambda: insert(db, [random_car(dice) for _ in range(dice.choice([1, 10]))]),
        lambda: change(db, dice, some(40)),
        lambda: change(db, dice, some(dice.choice([2, 8]))),
        lambda: db.execute(f"DELETE FROM parsed_cars WHERE {some(60)}"),
        lambda: db.execute(f"UPDATE parsed_cars SET id = id + {2 * dice.randrange(2**40)} WHERE {some(100)}"),
        lambda: change_market(db, dice),
        write_late,
    ]
    for step in range(150):
        truncate() if step % 100 == 0 else dice.choice(writes)()
        for api in dice.sample(two_apis, dice.choice([1, 2])):
            paging = dice.choice(sorted(SORTS)), dice.choice([1, 3, 10]), dice.choice([0, 0, 5, 60, 190])
            checks = [
                (assert_page_is_exact, (random_filters(dice), *paging)),
                (assert_counts_are_exact, (random_filters(dice),)),
            ]
            for check, arguments in dice.sample(checks, dice.choice([1, 1, 2])):
                check(api, db, *arguments)
    for api in two_apis:
        assert "tazzz_catalog_index_reloads 2\n" in api.get("/metrics").text, "only a truncation reloads"


@pytest.mark.parametrize("sort", ["price_asc", "price_desc"])
def test_a_cursor_skips_and_repeats_no_unchanged_car_while_others_change(api, db, sort, monkeypatch):
    monkeypatch.setattr(picking, "FIRST_SCAN_ROWS", 4)
    dice = random.Random(2)
    insert(db, [random_car(dice, status="active") for _ in range(120)])
    db.execute("TRUNCATE catalog_changes")  # The index loads again, so that not every car is in its tail.
    unchanged = [car["id"] for car in catalog.matching(db, {}, sort) if car["id"] % 2]
    shown, paging = [], {}
    while paging is not None:
        page = api.get("/cars", params={"sort": sort, "limit": 7} | paging).json()
        shown += [card["id"] for card in page["items"]]
        paging = page["next_cursor"] and {"cursor": page["next_cursor"]}
        price = dice.choice(catalog.VALUES["price_rub"])
        db.execute(
            "UPDATE parsed_cars SET price_rub = %s WHERE id %% 20 = %s", [price, 2 * dice.randrange(10)]
        )
        db.execute("DELETE FROM parsed_cars WHERE id = %s AND id %% 2 = 0", [shown[-1]])
    assert [car_id for car_id in shown if car_id % 2] == unchanged


def test_under_concurrent_writes_a_page_is_of_one_moment_and_no_earlier_than_its_request(
    api, db, database_url
):
    """Each transaction gives one more Kia the highest mileage so far, and makes an older one a Lada."""
    db.execute(
        "INSERT INTO parsed_cars (platform, source_id, make, mileage_km)"
        " SELECT 'drom', n, CASE WHEN n <= 5 THEN 'Kia' ELSE 'Lada' END, n FROM generate_series(1, 20) AS n"
    )
    committed, is_done = [5], threading.Event()

    def write():
        with connect(database_url) as conn:
            while not is_done.wait(0.002):
                number = committed[-1] + 1
                conn.execute(
                    "UPDATE parsed_cars SET make = CASE id WHEN %(new)s THEN 'Kia' ELSE 'Lada' END,"
                    " mileage_km = %(number)s WHERE id IN (%(new)s, %(old)s)",
                    {"new": (number - 1) % 20 + 1, "old": (number - 6) % 20 + 1, "number": number},
                )
                committed.append(number)

    def read(_):
        before = committed[-1]
        page = api.get("/cars?make=Kia&sort=mileage_asc").json()
        newest = page["items"][-1]["mileage_km"]
        shown = [(card["make"], card["mileage_km"]) for card in page["items"]]
        assert (shown, page["total"]) == ([("Kia", km) for km in range(newest - 4, newest + 1)], 5)
        assert newest >= before

    with ThreadPoolExecutor(5) as threads:
        writer = threads.submit(write)
        try:
            list(threads.map(read, range(200)))
        finally:
            is_done.set()
        writer.result()
    assert len(committed) > 20


@pytest.mark.parametrize(
    ("sort", "cursor", "expected"),
    [
        # As the release 2fff607 gave them.
        ("newest", "WyJuZXdlc3QiLCIyMDI2LTAxLTAxVDAzOjAwOjAwLjAwMDAwMiswMzowMCIsMl0", [3, 1]),
        ("price_desc", "WyJwcmljZV9kZXNjIiwyMDAwLDJd", [3, 1, 4]),
        ("price_asc", "WyJwcmljZV9hc2MiLG51bGwsM10", [4]),
    ],
)
def test_released_cursors_still_work(api, db, sort, cursor, expected):
    db.execute(
        "INSERT INTO parsed_cars (platform, source_id, first_seen_at, price_rub)"
        " SELECT 'drom', id, '2026-01-01Z'::timestamptz + us * interval '1 microsecond', rub"
        " FROM (VALUES (1, 1, 1000), (2, 2, 2000), (3, 2, 2000), (4, 3, NULL)) AS given (id, us, rub)"
    )
    page = api.get("/cars", params={"sort": sort, "cursor": cursor}).json()
    assert ([card["id"] for card in page["items"]], page["total"]) == (expected, 4)
