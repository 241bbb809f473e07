import json

import pytest

from tazzz_assets.ingest.importing.importer import import_paths
from tazzz_assets.ingest.importing.retirement import Complete
from tazzz_assets.ingest.saving.corrections import correct_car
from tazzz_assets.listings.codes import RecordKind
from tests.fixtures.cars import bare, listing, queued, save, stored_card, unthrottled

REFUSAL_PAGE = "<html><title>Доступ ограничен: проблема с IP</title></html>"


@pytest.fixture
def feed(db, tmp_path):
    """Writes the one table of a folder, after ten Encar cars (ids 1 to 10) and two of Drom were imported."""
    folder = tmp_path / "feed"
    folder.mkdir()

    def write(numbers, *more_rows):
        rows = [*(f"encar,{number},Kia,2020," for number in numbers), *more_rows]
        (folder / "cars.csv").write_text("\n".join(["platform,id,make,year,status", *rows, ""]))
        return folder

    import_paths(db, [write(range(1, 11), "drom,1,Lada,2020,", "drom,2,Lada,2020,")], source="broker")
    return write


def complete(db, folder, platform="encar", share=0.3, **runner):
    return import_paths(
        db, [folder], platform, source="broker", complete=Complete(unthrottled(db, 1, **runner), share)
    )


def with_status(db, status):
    return [
        each for (each,) in db.execute("SELECT id FROM parsed_cars WHERE status = %s ORDER BY id", [status])
    ]


def test_absent_cars_of_the_files_platforms_are_retired_with_their_cards_once(db, feed):
    assert [complete(db, feed(range(4, 11))).retired for _ in range(2)] == [3, 0]
    assert with_status(db, "removed") == [1, 2, 3]
    assert (stored_card(db)["status"], queued(db)) == ("removed", [])


def test_a_named_platform_is_the_only_one_to_lose_cars(db, feed):
    complete(db, feed(range(2, 11), "drom,1,Lada,2020,"), "encar")
    assert with_status(db, "removed") == [1]


def test_a_car_that_returns_is_active_and_a_sold_one_needs_its_record_to_say_so(db, feed):
    complete(db, feed(range(4, 11), "encar,2,Kia,2020,sold", "encar,3,Kia,2020,sold"))
    complete(db, feed(range(4, 11)))
    assert (with_status(db, "removed"), with_status(db, "sold")) == ([1], [2, 3])
    import_paths(db, [feed([1, 2], "encar,3,Kia,2020,active")])
    assert (with_status(db, "removed"), with_status(db, "sold")) == ([], [2])
    assert stored_card(db)["status"] == "active"


@pytest.mark.parametrize(
    ("numbers", "more_rows", "other_file", "platform", "cause"),
    [
        (range(5, 100), [], None, "encar", "4 of the 10 active cars of broker on encar are absent (40.0%)"),
        (range(2, 12), ["drom,1,Lada,2020,"], None, None, "1 of the 2 active cars of broker on drom"),
        (range(2, 12), ["encar,1,Kia,вчера,"], None, None, "rejected rows (1)"),
        (range(2, 12), [], '{"SearchResults": [', None, "page_2 was rejected"),
        (range(2, 12), [], REFUSAL_PAGE, None, "page_2 is a refusal page"),
        (range(2, 12), [], None, "drom", "no cars of drom"),
    ],
)
def test_a_refusal_retires_nothing_and_keeps_what_was_loaded(
    db, feed, numbers, more_rows, other_file, platform, cause
):
    folder = feed(numbers, *more_rows)
    if other_file:
        (folder / "page_2").write_text(other_file)
    report = complete(db, folder, platform)
    assert cause in report.not_complete
    assert (report.retired, with_status(db, "removed")) == (0, [])
    assert len(with_status(db, "active")) == 12 + report.created > 12


def test_a_platforms_own_files_need_no_source_and_speak_for_all_its_adverts(db, feed, tmp_path):
    rows = [
        {"Id": str(number), "Manufacturer": "기아", "Model": "K5", "Year": 202001, "Price": 900}
        for number in range(2, 11)
    ]
    (tmp_path / "page.json").write_text(json.dumps({"Count": 9, "SearchResults": rows}))
    assert import_paths(db, [tmp_path / "page.json"], complete=Complete(unthrottled(db), 0.3)).retired == 1
    assert with_status(db, "removed") == [1]


def test_synthetic_and_corrected_cars_stay(db, feed):
    save(db, listing("made up", is_synthetic=True))
    correct_car(db, 1, {"status": "active"})
    assert complete(db, feed(range(3, 11)), share=0.1).retired == 1
    assert with_status(db, "removed") == [2]


def test_a_car_that_another_writer_sees_while_its_batch_is_picked_stays(db, other_db, feed, monkeypatch):
    runner = unthrottled(db)
    run = type(runner).run
    seen = [bare(RecordKind.SEARCH, "1"), bare(RecordKind.INSPECTION, "2")]
    monkeypatch.setattr(
        type(runner), "run", lambda *given: run(*given, prepare=lambda ids: save(other_db, *seen))
    )
    assert complete(db, feed(range(3, 11))).retired == 1
    assert with_status(db, "removed") == [2]


def test_the_command_asks_only_to_go_past_the_setting(db, feed, tazzz):
    whole = ("--complete", "--source", "broker", "--platform", "encar")
    assert tazzz("import", feed(range(2, 11)), *whole, "--json").json["retired"] == 1
    refused = tazzz("import", feed([10]), *whole, "--yes")
    assert (refused.status, "nothing was retired: 8 of the 9" in refused.err) == (1, True)
    raised = ("import", feed([10]), *whole, "--max-retired-share", 0.9, "--json")
    assert tazzz(*raised).status == 2
    assert tazzz(*raised, "--yes").json["retired"] == 8


@pytest.mark.parametrize(
    "flags",
    [["--max-retired-share=0.1"], *(["--complete", f"--max-retired-share={each}"] for each in (30, "nan"))],
)
def test_a_share_that_means_nothing_is_wrong_usage(tmp_path, tazzz, flags):
    assert tazzz("import", tmp_path, "--yes", *flags).status == 2
