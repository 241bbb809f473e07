"""The rates that migrations ship. The usual test database keeps only the oldest of them."""

import shutil
from datetime import date
from decimal import Decimal

from infra.database import MIGRATIONS, migrate_database
from resources.db.connections import connect
from resources.db.migrations import migrate
from tazzz_assets.cards.store.repricing import needs_repricing, reprice_all
from tazzz_assets.cards.store.versions import activate_builder
from tazzz_assets.money.rates import rates_in_force
from tazzz_assets.operations.backups.emptiness import require_empty
from tests.fixtures.cars import listing, page, save, unthrottled
from tests.fixtures.money import set_rate, set_today

NOVEMBER = date(2026, 11, 12)


def test_a_home_priced_in_april_gets_the_november_rates_and_no_price_history(clone_database, tmp_path):
    for path in MIGRATIONS.glob("*.sql"):
        if path.stem != "0037_november_rates":
            shutil.copy(path, tmp_path)
    with connect(clone_database("template1")) as conn:
        migrate(conn, tmp_path)
        activate_builder(conn)
        set_today(conn, "2026-12-31")
        set_rate(conn, "USD", "82.5", NOVEMBER)
        save(conn, listing())
        history = conn.execute("TABLE price_history").fetchall()
        assert not needs_repricing(conn)

        migrate_database(conn)
        rates = rates_in_force(conn).exchange
        assert {code: rate.rub_per_unit for code, rate in rates.items() if rate.effective_on == NOVEMBER} == {
            "CNY": Decimal("12.3907"),
            "EUR": Decimal("92.6968"),
            "KRW": Decimal("0.0615363"),
            "USD": Decimal("82.5"),  # The home's own.
        }
        assert needs_repricing(conn)
        assert reprice_all(unthrottled(conn)) == 1
        [card] = page(conn)["items"]
        assert card["price_rub"] == 1_846_089
        assert card["rate_date"] == card["old_rates_date"] == "2026-11-12"
        assert conn.execute("TABLE price_history").fetchall() == history


def test_fetched_rates_do_not_keep_a_backup_out_of_a_new_home(db):
    for day in range(1, 21):
        set_rate(db, "USD", "80", date(2026, 12, day))
    require_empty(db, "public", MIGRATIONS)
