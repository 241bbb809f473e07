from resources.settings import Settings
from tazzz_assets.enrichment.photos.files import name_of, store_photo
from tests.fixtures.api import serving
from tests.fixtures.cars import listing, save
from tests.fixtures.servers import Answer, jpeg

SAMPLES = {
    "image/jpeg": jpeg(),
    "image/png": b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR",
    "image/webp": b"RIFF\n\x01\x00\x00WEBPVP8 ",
    "image/gif": b"GIF89a\x01\x00",
    "image/avif": b"\x00\x00\x00\x1cftypavif",
}


def test_a_card_leads_to_its_mirrored_photos(db, database_url, tazzz, server, monkeypatch, tmp_path):
    server.answer = lambda request: Answer(SAMPLES[request.path[1:]], headers={"Content-Type": "text/html"})
    save(db, listing(photos=[f"{server.url}/{media_type}" for media_type in SAMPLES]))
    settings = {
        "MIRROR": "on",
        "EXTRA_HOSTS": server.host,
        "MIN_FREE_DISK_MB": "0",
        "REQUESTS_PER_SECOND": "99",
    }
    for name, given in settings.items():
        monkeypatch.setenv(f"TAZZZ_PHOTO_{name}", given)
    assert tazzz("enrich", "photos").status == 0
    with serving(database_url, home=tmp_path / "home") as api:
        replies = [api.get(path) for path in api.get("/cars/1").json()["photos"] if path.startswith("/")]
    assert {reply.headers["content-type"]: reply.content for reply in replies} == SAMPLES
    for reply in replies:
        assert reply.headers["x-content-type-options"] == "nosniff"
        assert reply.headers["cache-control"] == "public, max-age=31536000, immutable"
        assert reply.headers["content-disposition"].startswith("inline")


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
