import pytest

from resources.errors import OperatorError, UsageError
from resources.files.disk import MB
from resources.settings import Settings, load_settings
from tazzz_assets.cards.store.outbox import drain_outbox
from tazzz_assets.enrichment.photos.enricher import MAX_ATTEMPTS, PHOTOS, allowed_hosts, is_allowed
from tazzz_assets.enrichment.photos.files import name_of
from tazzz_assets.enrichment.queue import has_work
from tazzz_assets.enrichment.runner import run_enricher
from tests.fixtures.cars import car, listing, queued, save, save_many, stored_card, unthrottled, value
from tests.fixtures.servers import Answer, jpeg, refusing_host

DEFAULTS = Settings(_env_file=None)


def photo_host(request):
    return Answer(jpeg(request.path), headers={"Content-Type": "text/plain"})


def mirrored(path):
    return f"/photos/{name_of(jpeg(path))}"


def let_time_pass(db):
    db.execute("UPDATE enrichment_queue SET not_before = now()")
    db.execute("UPDATE call_results SET retry_at = retry_at - interval '1 hour'")


@pytest.fixture
def run(db, server, tmp_path):
    def run_with(**changes):
        usual = {
            "photo_extra_hosts": server.host,
            "photo_requests_per_second": 1e6,
            "photo_min_free_disk_mb": 0,
        }
        settings = Settings(_env_file=None, home=tmp_path, photo_mirror=True, **(usual | changes))
        drain_outbox(db)
        return run_enricher(unthrottled(db), PHOTOS, settings)

    server.answer = photo_host
    return run_with


def test_it_is_off_by_default(db, server):
    save(db, listing(photos=[f"{server.url}/a"]))
    assert not has_work(db, PHOTOS, DEFAULTS)


def test_photos_reach_the_card_in_order_and_a_second_run_does_nothing(db, run, server, tmp_path):
    urls = [f"{server.url}/b", f"{server.url}/a"]
    save(db, listing(photos=urls), listing(2, photos=None), listing(3, photos=urls, is_synthetic=True))
    assert run() == {"checked": 1, "changed": 1, "postponed": 0}
    assert queued(db) == [1]
    assert run()["checked"] == 0
    assert stored_card(db)["photos"] == [mirrored("/b"), mirrored("/a")]
    assert {path.read_bytes() for path in tmp_path.glob("photos/*/*")} == {jpeg("/a"), jpeg("/b")}


def test_a_url_is_fetched_once_across_cars_and_edits_unless_its_file_is_lost(db, run, server, tmp_path):
    save_many(db, PHOTOS.batch_rows + 2, photos=[f"{server.url}/a"])
    run()
    save(db, listing(1, photos=[f"{server.url}/b", f"{server.url}/a"]))
    run()
    assert server.paths == ["/a", "/b"]
    assert set(car(db).images_local_json.values()) == {mirrored("/a"), mirrored("/b")}
    next(tmp_path.glob(f"photos/*/{name_of(jpeg('/a'))}")).unlink()
    db.execute("UPDATE parsed_cars SET images_local_json = NULL")
    run()
    assert server.paths == ["/a", "/b", "/a"]


def test_another_host_gets_nothing_directly_or_by_redirect_until_it_is_allowed(db, run, server, other_server):
    targets = {"/away": f"{other_server.url}/a", "/moved": "/here"}
    server.answer = lambda request: (
        Answer(status=302, headers={"Location": targets[request.path]})
        if request.path in targets
        else photo_host(request)
    )
    other_server.answer = photo_host
    urls = [f"{other_server.url}/b", f"http://{server.host}@{other_server.host}/c", f"{server.url}/away"]
    save(db, listing(photos=[*urls, f"{server.url}/moved"]))
    assert run()["postponed"] == 0
    assert other_server.received == []
    assert car(db).images_local_json == {f"{server.url}/moved": mirrored("/here")}
    run(photo_extra_hosts=f"{server.host}, {other_server.host}")
    assert len(car(db).images_local_json) == 4


def test_a_permanent_failure_keeps_the_source_url_and_is_not_retried(db, run, server, tmp_path, monkeypatch):
    monkeypatch.setattr("tazzz_assets.enrichment.photos.enricher.MAX_PHOTO_MB", 1)
    as_photo = {"Content-Type": "image/jpeg"}
    answers = {
        "/gone.jpg": Answer(status=404),
        "/expired.jpg": Answer(status=403),
        "/empty.jpg": Answer(headers=as_photo),
        "/page.jpg": Answer(b"<!doctype html><p>Hello", headers=as_photo),
        "/drawing.jpg": Answer(b'<svg xmlns="http://www.w3.org/2000/svg"/>', headers=as_photo),
        "/huge.jpg": Answer([jpeg(), bytes(MB)], headers=as_photo),
    }
    server.answer = lambda request: answers[request.path]
    urls = [server.url + path for path in answers]
    save(db, listing(photos=urls))
    assert run() == {"checked": 1, "changed": 0, "postponed": 0}
    save(db, listing(2, photos=urls))
    let_time_pass(db)
    run()
    assert sorted(server.paths) == sorted(answers)
    assert stored_card(db)["photos"] == urls
    assert list(tmp_path.glob("photos/*/*")) == []


def test_a_passing_failure_postpones_the_car_and_keeps_its_other_photos(db, run, server):
    server.answer = lambda request: Answer(status=500) if request.path == "/b" else photo_host(request)
    save(db, listing(photos=[f"{server.url}/a", f"{server.url}/b"]))
    assert run() == {"checked": 1, "changed": 1, "postponed": 1}
    assert run()["checked"] == 0
    server.answer = photo_host
    let_time_pass(db)
    assert run() == {"checked": 1, "changed": 1, "postponed": 0}
    assert sorted(server.paths) == ["/a", "/b", "/b"]


def test_a_postponed_car_stops_waiting_when_its_photos_change_and_not_before(db, run, server):
    server.answer = lambda request: Answer(status=500) if request.path == "/b" else photo_host(request)
    save(db, listing(photos=[f"{server.url}/b"]))
    run()
    save(db, listing(photos=[f"{server.url}/b"], mileage_km=1))
    assert run()["checked"] == 0
    save(db, listing(photos=[f"{server.url}/a"]))
    assert run() == {"checked": 1, "changed": 1, "postponed": 0}


def test_a_photo_that_always_fails_is_given_up(db, run, server):
    server.answer = lambda request: Answer(status=500)
    save(db, listing(photos=[f"{server.url}/a"]))
    for _ in range(MAX_ATTEMPTS):
        let_time_pass(db)
        run()
    assert (len(server.paths), value(db, "SELECT count(*) FROM enrichment_queue")) == (MAX_ATTEMPTS, 0)


@pytest.mark.parametrize("answer", [Answer(status=429), Answer(status=503, headers={"Retry-After": "600"})])
def test_an_overloaded_host_is_left_alone_while_the_others_go_on(db, run, server, other_server, answer):
    hosts = f"{server.host},{other_server.host}"
    other_server.answer_in_turn(answer)
    save(db, listing(1, photos=[f"{other_server.url}/a"]))
    run(photo_extra_hosts=hosts)
    save(db, listing(2, photos=[f"{other_server.url}/b"]), listing(3, photos=[f"{server.url}/c"]))
    assert run(photo_extra_hosts=hosts) == {"checked": 2, "changed": 1, "postponed": 1}
    assert other_server.paths == ["/a"]


def test_a_host_that_is_down_gets_a_backoff(db, run):
    with refusing_host() as host:
        save(db, listing(photos=[f"http://{host}/a"]))
        assert run(photo_extra_hosts=host)["postponed"] == 1
    assert value(db, "SELECT name FROM rate_limits WHERE resting_until > now()") == f"photos from {host}"


def test_each_request_waits_for_its_hosts_rate_limit(db, run, server, monkeypatch):
    permits = []
    monkeypatch.setattr(
        "resources.limiter.rates.reserve_permit", lambda _, *permit: permits.append(permit) or 0
    )
    server.answer_in_turn(Answer(status=302, headers={"Location": "/b"}), Answer(jpeg()))
    save(db, listing(photos=[f"{server.url}/a"]))
    run(photo_requests_per_second=2)
    assert permits == [(f"photos from {server.host}", 2)] * 2


def test_a_full_or_broken_disk_stops_the_run_and_blames_no_photo(db, run, server, tmp_path):
    save(db, listing(photos=[f"{server.url}/a"]))
    with pytest.raises(OperatorError, match="TAZZZ_PHOTO_MIN_FREE_DISK_MB"):
        run(photo_min_free_disk_mb=2**40)
    assert server.received == []
    name = name_of(jpeg("/a"))
    obstacle = tmp_path / "photos" / name[:3] / name
    obstacle.mkdir(parents=True)
    with pytest.raises(OperatorError, match="Cannot write a photo"):
        run()
    obstacle.rmdir()
    assert list(obstacle.parent.iterdir()) == []
    assert run()["changed"] == 1


@pytest.mark.parametrize(
    ("platform", "url", "is_expected"),
    [
        ("encar", "https://CI.encar.com:443/1.jpg", True),
        ("drom", "https://s12.auto.drom.ru/photo/1.jpg", True),
        ("drom", "https://ci.encar.com/1.jpg", False),
        ("tazzz", "https://ci.encar.com/1.jpg", False),
        ("retired", "https://ci.encar.com/1.jpg", False),
        ("encar", "https://ci.encar.com:8443/1.jpg", False),
        ("encar", "https://ci.encar.com.other.example/1.jpg", False),
        ("encar", "https://ci.encar.com@other.example/1.jpg", False),
        ("drom", "https://s.other.example/.auto.drom.ru", False),
        ("drom", "https://s.other.example\\.auto.drom.ru/", False),
        ("encar", "ftp://ci.encar.com/1.jpg", False),
    ],
)
def test_hosts_are_matched_whole_and_by_platform(platform, url, is_expected):
    assert is_allowed(url, allowed_hosts(platform, DEFAULTS)) == is_expected


def test_every_recorded_photo_is_on_its_platforms_hosts(recorded_listings):
    photos = ((each.platform, url) for each in recorded_listings for url in each.photos or ())
    samples = {(platform, url.split("/")[2]): url for platform, url in photos}
    assert len({platform for platform, _ in samples}) >= 6
    assert [key for key, url in samples.items() if not is_allowed(url, allowed_hosts(key[0], DEFAULTS))] == []


def test_extra_hosts_are_a_list_of_hosts_and_not_of_urls(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TAZZZ_PHOTO_EXTRA_HOSTS", "Img.example:443, *.cdn.example,")
    assert load_settings().photo_extra_hosts == ("img.example", "*.cdn.example")
    for wrong in ("*", "https://img.example/"):
        monkeypatch.setenv("TAZZZ_PHOTO_EXTRA_HOSTS", wrong)
        with pytest.raises(UsageError, match="TAZZZ_PHOTO_EXTRA_HOSTS"):
            load_settings()
