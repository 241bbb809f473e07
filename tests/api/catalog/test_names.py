"""Which cars a model's name in `q` finds."""

from tests.fixtures.cars import listing, save
from tests.fixtures.visitors import ids


def test_a_sport_model_is_not_another_model_with_a_sport_trim(api, db):
    names = [("Range Rover Sport", None), ("Range Rover", "Sport HSE"), ("Range Rover Evoque", "SE Sport")]
    save(
        db,
        *(
            listing(number, make_original="Land Rover", model_original=model, trim=trim)
            for number, (model, trim) in enumerate(names, 1)
        ),
    )
    for q in ("рендж ровер спорт", "range rover sport"):
        assert sorted(ids(api, "/cars", q=q)) == [1, 2], q


def test_a_badge_in_look_alike_letters_is_not_read_in_the_other_layout(api, db):
    save(
        db,
        listing(1, make_original="Mercedes-Benz", model_original="E-Class", trim="E 200"),
        listing(2, make_original="Mercedes-Benz", model_original="C-Class", trim="C 200 T-Modell"),
    )
    assert ids(api, "/cars", q="мерседес е200") == [1]
