from datetime import UTC, datetime

import msgspec
import pytest

from resources.errors import UsageError
from tazzz_assets.operations.site_copy.car_rows import CarReader
from tazzz_assets.operations.site_copy.columns import match_cars
from tazzz_assets.operations.site_copy.site_map import SiteMap, read_map
from tazzz_assets.operations.site_copy.source import SiteColumn
from tests.fixtures.site import MAP

URLS = ["https://a.example/1.jpg", "https://a.example/2,3.jpg"]
NOON = datetime(2025, 3, 1, 12, tzinfo=UTC)


def column(heading):
    name, _, kind = heading.partition(" ")
    return SiteColumn(name, kind or "text", "N" if kind in ("numeric", "float8") else "S", kind)


def read(cells, **given):
    cells = {"platform": "encar", "source_id": "1", "make": "Kia"} | cells
    site_map = msgspec.convert(given, SiteMap)
    reader = CarReader(match_cars(list(map(column, cells)), site_map.cars.columns), site_map)
    return reader.read(1, {column(heading).name: cell for heading, cell in cells.items()})


@pytest.mark.parametrize(
    ("cells", "field", "expected"),
    [
        ({"mileage numeric": "85.000"}, "mileage_km", 85),
        ({"mileage": "85.000"}, "mileage_km", 85_000),
        ({"mileage float8": "NaN"}, "mileage_km", None),
        ({"price float8": "3e+07"}, "price_amount", 30_000_000),
        ({"price_rub": "900000"}, "price_currency", "RUB"),
        ({"price_rub": "900000", "price_krw": "15000000"}, "price_amount", 15_000_000),
        ({"power_hp": "160", "power_kw": "118"}, "power_kw", 118),
        ({"year": "2020", "first_registration": "2020-05-01 00:00:00-05"}, "month", 5),
        ({"year": "2019", "first_registration": "2020-05-01"}, "month", None),
        ({"color bytea": "\\x" + "흰색".encode().hex()}, "color", "흰색"),
        ({"color jsonb": '"white"'}, "color", "white"),
        ({"images": msgspec.json.encode([{"url": url} for url in URLS]).decode()}, "photos", URLS),
        ({"images jsonb": msgspec.json.encode(msgspec.json.encode(URLS).decode()).decode()}, "photos", URLS),
        ({"images": '{https://a.example/1.jpg,"https://a.example/2,3.jpg"}'}, "photos", URLS),
        ({"images": str(URLS)}, "photos", URLS),
        ({"images": ",".join(URLS), "image_url": URLS[0]}, "photos", URLS),
        ({"features": '[{"name": "люк"}, null]'}, "options", ["люк"]),
        ({"status": "draft"}, "status", "draft"),
    ],
)
def test_the_forms_that_a_database_holds(cells, field, expected):
    copied = read(cells)
    assert (getattr(copied.listing, field), copied.unreadable) == (expected, {})


@pytest.mark.parametrize(
    "cell", ["2025-03-01 15:00:00", "2025-03-01T12:00Z", "01.03.2025 15:00", "1740830400", "1740830400000"]
)
def test_the_forms_of_a_time(cell):
    assert read({"created_at": cell}, time_zone="Europe/Moscow").first_seen_at == NOON


@pytest.mark.parametrize(
    ("cells", "field", "cause"),
    [
        ({"price": "3000"}, "price_amount", "man-won"),
        ({"price": "30000000", "currency": "tugrik"}, "price_amount", "its currency"),
        ({"price": "30000000", "price_type": "lease"}, "price_amount", "cannot be this car's"),
        ({"vin": "KMH***"}, "vin", "cannot be this car's"),
        ({"color bytea": "\\xff"}, "color", "UTF-8"),
        ({"images": '["/media/1.jpg"]'}, "photos", "photo_base_url"),
        ({"images": '["https://a.example/1'}, "photos", "broken JSON"),
        ({"accident_record": "[" * 5000}, "accident_record", "not the JSON"),
        ({"created_at": "infinity"}, "year", "not a date"),
    ],
)
def test_an_unreadable_value_is_kept_and_never_guessed(cells, field, cause):
    copied, (heading, cell) = read(cells), next(iter(cells.items()))
    assert getattr(copied.listing, field) is None
    assert cause in copied.unreadable[column(heading).name]
    assert copied.kept_cells[column(heading).name] == cell


def test_paths_of_photos_follow_the_base_url():
    photos = read({"images": '["/1.jpg", "2,3.jpg"]'}, photo_base_url="https://a.example").listing.photos
    assert photos == URLS


def test_an_inspection_is_read_as_its_platform_sent_it(shared_data):
    path = min(
        path for path in shared_data.rglob("*.json") if "encar" in str(path) and "inspection" in str(path)
    )
    copied = read({"inspection_json": path.read_text()})
    assert (bool(copied.listing.inspection.findings), copied.unreadable) == (True, {})


def test_a_name_counts_only_where_it_is_unambiguous():
    names = [
        "id",
        "car_id",
        "city",
        "region",
        "brand",
        "manufacturer",
        "version",
        "colour_ru",
        "landed_price_rub",
    ]
    matched = {
        each.column.name: each.field for each in match_cars(list(map(column, names)), {}) if each.field
    }
    assert matched == {"id": "id", "city": "city", "colour_ru": "color_ru"}


@pytest.mark.parametrize(
    ("cars", "cause"),
    [
        ({"columns": {"nope": "city"}}, "table lacks"),
        ({"columns": {"price": "cost"}}, "cannot fill 'cost'"),
        ({"columns": {"price": "year", "status": "year"}}, "gives year to"),
        ({"values": {"status": {"1": "live"}}}, "'live' is not a known status"),
        ({"values": {"fuel": {"1": "petrol"}}}, "no column fills"),
        ({"units": {"price": "km"}}, "no unit of price_amount"),
        ({"units": {"price": {"olx": "man-won"}}}, "'olx'"),
    ],
)
def test_a_map_that_does_not_fit_the_table_is_refused(cars, cause):
    with pytest.raises(UsageError, match=cause):
        read({"price": "1", "status": "1"}, cars=cars)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_map_reads_the_same_however_it_was_saved(tmp_path, encoding):
    (path := tmp_path / "map").write_text(MAP)
    expected = read_map(path)
    assert expected.cars.values["fuel"]["дт"] == "diesel"
    for text in (MAP.replace("\n", "\r\n"), msgspec.json.encode(expected).decode()):
        path.write_bytes(text.encode(encoding))
        assert read_map(path) == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"timezone = 'UTC'", "unknown field `timezone`"),
        (b"time_zone = 'Moscow'", "Europe/Moscow"),
        (b"platform = 'olx'", "unknown platform"),
        (b"[cars", "wrong"),
        (b"", "empty"),
        (b'{"platform": "encar", "platform": "drom"}', "twice"),
        (MAP.encode("cp1251"), "UTF-8"),
        (b"#" * 2**21, "1 MB"),
    ],
    ids=range(8),
)
def test_a_wrong_map_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "map").write_bytes(content)
    with pytest.raises(UsageError, match=cause):
        read_map(tmp_path / "map")
