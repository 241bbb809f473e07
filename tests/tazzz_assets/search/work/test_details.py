import pytest

from resources.settings import Settings
from tazzz_assets.platforms.adapter import Advert
from tazzz_assets.search.work.details import DetailAnswer, save_details
from tazzz_assets.search.work.tasks import DetailTask
from tests.fixtures.cars import listing
from tests.fixtures.searches import cars


@pytest.mark.parametrize(
    ("is_copied", "expected"), [(True, [("7", "active")]), (False, [("8", "removed"), ("7", "active")])]
)
def test_a_car_known_by_its_adverts_id_stays_on_sale_once(db, is_copied, expected):
    (car_id,) = cars(db, 8)
    if is_copied:
        db.execute(
            "INSERT INTO site_copy_cars (car_id, platform, source_id, fact_marks)"
            " VALUES (%s, 'encar', '8', '')",
            [car_id],
        )
    answer = DetailAnswer(DetailTask(car_id, "encar", 0, Advert("8")), [listing("7", advert_ids=["8"])])
    with db.transaction():
        save_details(db, Settings(_env_file=None), [answer])
    assert db.execute("SELECT source_id, status FROM parsed_cars ORDER BY id").fetchall() == expected
