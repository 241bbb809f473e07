import pytest

from resources.settings import Settings
from tazzz_assets.enrichment.photos.files import name_of, store_photo
from tests.fixtures.api import serving
from tests.fixtures.cars import listing, save, value
from tests.fixtures.servers import Answer, jpeg

SAMPLES = {
    "image/jpeg": jpeg(),
    "image/png": b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR",
    "image/webp": b"RIFF\n\x01\x00\x00WEBPVP8 ",
    "image/gif": b"GIF89a\x01\x00",
    "image/avif": b"\x00\x00\x00\x1cftypavif",
}


@pytest.fixture
def _mirror_on(server, monkeypatch):
    settings = {
        "MIRROR": "on",
        "EXTRA_HOSTS": server.host,
        "MIN_FREE_DISK_MB": "0",
        "REQUESTS_PER_SECOND": "99",
    }
    for name, given in settings.items():
        monkeypatch.setenv(f"TAZZZ_PHOTO_{name}", given)


@pytest.mark.usefixtures("_mirror_on")
def test_a_card_leads_to_its_mirrored_photos(db, database_url, tazzz, server, tmp_path):
    server.answer = lambda request: Answer(SAMPLES[request.path[1:]], headers={"Content-Type": "text/html"})
    save(db, listing(photos=[f"{server.url}/{media_type}" for media_type in SAMPLES]))
    assert tazzz("enrich", "photos").status == 0
    with serving(database_url, home=tmp_path / "home") as api:
        replies = [api.get(path) for path in api.get("/cars/1").json()["photos"] if path.startswith("/")]
    assert {reply.headers["content-type"]: reply.content for reply in replies} == SAMPLES
    for reply in replies:
        assert reply.headers["x-content-type-options"] == "nosniff"
        assert reply.headers["cache-control"] == "public, max-age=31536000, immutable"
        assert reply.headers["content-disposition"].startswith("inline")


@pytest.mark.usefixtures("_mirror_on")
def test_a_missing_file_falls_back_to_its_source_and_is_mirrored_again(
    db, database_url, tazzz, server, tmp_path
):
    server.answer = lambda request: Answer(jpeg())
    url = f"{server.url}/%D1%8F я?size=1&a=%2F"
    save(db, listing(photos=[url]))
    tazzz("enrich", "photos")
    (file,) = tmp_path.glob("home/photos/*/*")
    waiting = "SELECT count(*) FROM enrichment_queue WHERE enricher = 'photos'"
    with serving(database_url, home=tmp_path / "home") as api:
        (path,) = api.get("/cars/1").json()["photos"]
        file.unlink()
        reply = api.get(path)
        assert (reply.status_code, reply.headers["cache-control"]) == (302, "no-store")
        assert reply.headers["location"] == f"{server.url}/%D1%8F%20%D1%8F?size=1&a=%2F"
        assert value(db, waiting) == 1
        tazzz("enrich", "photos")
        assert api.get(path).content == jpeg()

        # Nobody asks this time, and the car is sold.
        file.unlink()
        db.execute("UPDATE parsed_cars SET status = 'sold'")
        tazzz("enrich", "photos")
        assert api.get(path).content == jpeg()

        file.unlink()
        server.answer = lambda request: Answer(status=404)
        tazzz("enrich", "photos")
        assert (api.get(path).status_code, value(db, waiting)) == (302, 0), "a view starts no hopeless run"
        file.write_bytes(jpeg())
        assert api.get(api.get("/cars/1").json()["photos"][0]).content == jpeg()
    assert len(server.paths) == 4


def test_no_other_file_can_be_read(database_url, tmp_path):
    name = name_of(jpeg())
    store_photo(Settings(_env_file=None, home=tmp_path), name, jpeg())
    folder = tmp_path / "photos" / name[:3]
    for private in (tmp_path / "private.jpg", folder / f"{name[:3]}-private.jpg"):
        private.write_text("private")
    link = folder / f"{name[:3]}{'0' * 29}.jpg"
    link.symlink_to(tmp_path / "private.jpg")
    names = [
        link.name,
        f"{name[:3]}-private.jpg",
        f"{'f' * 32}.jpg",
        "..%2Fprivate.jpg",
        f"{name}%00",
        "a" * 5000,
    ]
    with serving(database_url, home=tmp_path) as api:
        assert api.get(f"/photos/{name}").content == jpeg()
        for reply in (api.get(f"/photos/{each}") for each in names):
            assert (reply.status_code, reply.headers["content-type"]) == (404, "application/problem+json")
            assert "immutable" not in reply.headers.get("cache-control", "")
