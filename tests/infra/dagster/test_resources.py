from contextlib import closing

import pytest

from infra.dagster.resources import SpareConnection
from tests.fixtures.cars import value


@pytest.fixture
def borrow(database_url):
    with closing(SpareConnection()) as spare:
        yield lambda: spare.borrowed(database_url)


def test_the_next_borrower_gets_the_same_session_without_its_locks_and_settings(borrow, db):
    with borrow() as first:
        first.execute("SET statement_timeout = 12345; SELECT pg_advisory_lock(1)")
    assert value(db, "SELECT pg_try_advisory_lock(1)")
    with borrow() as second:
        assert (second, value(second, "SHOW statement_timeout")) == (first, "0")


def test_a_connection_that_died_or_was_left_in_a_transaction_is_replaced(borrow, db):
    with borrow() as first:
        pid = first.info.backend_pid
    db.execute("SELECT pg_terminate_backend(%s, 60000)", [pid])
    with borrow() as second:
        second.execute("BEGIN")
    with borrow() as third:
        assert (first.closed, second.closed, value(third, "SELECT 1")) == (True, True, 1)


def test_borrowers_at_once_get_a_connection_each_and_one_is_kept(borrow):
    with borrow() as first, borrow() as second:
        assert first is not second
    assert (first.closed, second.closed) == (False, True)
