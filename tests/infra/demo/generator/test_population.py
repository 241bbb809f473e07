import json
import os
import re
import subprocess
import sys
from collections import Counter, defaultdict
from hashlib import sha256
from statistics import correlation, mean
from typing import NamedTuple
from urllib.parse import urlsplit

import msgspec
import pytest
from selectolax.lexbor import LexborHTMLParser

from infra.demo.generator.population import synthetic_listings
from infra.demo.platforms.registry import PROFILES
from resources.compression import compress
from resources.db.connections import connect
from tazzz_assets.cards.build.builder import BuiltCard, build_card
from tazzz_assets.ingest.files.reader import read_file
from tazzz_assets.ingest.saving.save import save_listings
from tazzz_assets.listings import storage
from tazzz_assets.listings.codes import Fuel, PriceKind, RecordKind, Status
from tazzz_assets.listings.model import Car
from tazzz_assets.listings.scripts import has_foreign
from tazzz_assets.platforms.registry import clean_listing

pytestmark = pytest.mark.slow

CAR_COUNT = 2_000
# The fullest recordings of each platform.
RECORDINGS = {
    "encar": ["detail/*", "inspection/*", "record/*", "diagnosis/*"],
    "che168": ["detail/*.json"],
    "dongchedi": ["detail/*"],
    "kbchachacha": ["detail/*"],
    "avito": ["detail/*"],
    "mobile_de": ["feed.csv"],
}


class Saved(NamedTuple):
    car: Car
    card: BuiltCard


def saved(database_url, listings):
    with connect(database_url, autocommit=False) as conn:
        save_listings(conn, listings)
        rows = storage.read_rows(conn, storage.next_car_ids(conn, 0, len(listings)))
    return [Saved(car, build_card(car)) for car in map(storage.decode_car, rows.values())]


def zstd_ratio(payloads):
    """Returns the compression ratio when each payload is compressed on its own, as it is stored."""
    return sum(map(len, payloads)) / sum(len(compress(payload)) for payload in payloads)


def share(cars, condition):
    return mean(bool(condition(car)) for car in cars)


@pytest.fixture(scope="module")
def listings():
    return [listing for number in range(CAR_COUNT) for listing in synthetic_listings(7, number)]


@pytest.fixture(scope="module")
def generated(clone_database, listings):
    return saved(clone_database(), listings)


@pytest.fixture(scope="module")
def cars(generated):
    return [car for car, _ in generated]


@pytest.fixture(scope="module")
def real_listings(shared_data):
    return [
        listing
        for platform, patterns in RECORDINGS.items()
        for pattern in patterns
        for path in sorted((shared_data / "listings" / platform).glob(pattern))
        for listing in read_file(path)
    ]


def test_another_process_makes_the_same_cars_in_any_order():
    script = (
        "import hashlib, msgspec; from infra.demo.generator.population import synthetic_listings\n"
        "cars = [synthetic_listings(3, number) for number in reversed(range(200))][::-1]\n"
        "print(hashlib.sha256(msgspec.json.encode(cars)).hexdigest())"
    )
    theirs = subprocess.check_output(
        [sys.executable, "-c", script], text=True, env=os.environ | {"PYTHONHASHSEED": "1"}
    )
    ours = msgspec.json.encode([synthetic_listings(3, number) for number in range(200)])
    assert theirs.strip() == sha256(ours).hexdigest()


def test_every_seed_has_its_own_cars():
    seeds = (0, 1, -1, 2**64, -(2**64), 10**5000, 10**5000 + 1)
    cars = [clean_listing(synthetic_listings(seed, 5)[0]) for seed in seeds]
    assert cars[2].source_id == "synthetic--1-5"
    assert len({car.source_id for car in cars}) == len({car.photos[0] for car in cars}) == len(seeds)


@pytest.mark.parametrize("first", [0, 61, 479_950])
def test_a_hundred_cars_in_a_row_cover_every_platform(first):
    platforms = {synthetic_listings(1, number)[0].platform for number in range(first, first + 100)}
    assert platforms == {code for code, profile in PROFILES.items() if profile.share_pct}
    assert len(platforms) >= 8


def test_records_need_no_cleaning_and_make_one_marked_car_each(listings, cars):
    assert [clean_listing(listing) for listing in listings] == listings
    assert all(listing.is_synthetic and listing.raw for listing in listings)
    assert len(cars) == CAR_COUNT
    assert all(car.is_synthetic and car.status is Status.ACTIVE for car in cars)


def test_no_address_can_resolve(listings):
    text = "\n".join(
        f"{listing.photos} {listing.site_url} {listing.raw.decode()}" for listing in listings[:400]
    )
    hosts = {urlsplit(url).hostname for url in re.findall(r"https?://[\w.-]+", text)}
    assert len(hosts) > len(PROFILES)
    assert [host for host in hosts if not host.endswith(".invalid")] == []


def test_a_spec_sheet_describes_one_trim_and_only_chinese_cars_have_one(cars):
    assert {car.platform for car in cars if car.config_car_id} == {"che168", "dongchedi"}
    trims = defaultdict(list)
    for car in cars:
        if car.country == "CN":
            trims[car.config_car_id].append((car.make, car.model, car.model_year, car.trim))
    assert None not in trims
    assert any(len(same) > 1 for same in trims.values())
    assert all(len(set(same)) == 1 for same in trims.values())


def test_cards_are_as_large_as_production_ones(generated):
    full_sizes = [len(card.full) for _, card in generated]
    # The site's cards have 1,400 and 9,000 bytes, without the warnings and the marks of derived facts.
    assert 1_400 <= mean(len(card.feed) for _, card in generated) <= 1_800
    assert 9_000 <= mean(full_sizes) <= 11_500
    assert min(full_sizes) >= 7_000
    assert 20_000 < max(full_sizes) <= 38_000


def test_nothing_compresses_like_filler(listings, generated):
    """The bounds are those of the recordings, for a checkout that lacks them."""
    assert zstd_ratio([card.full for _, card in generated]) < 3.1
    assert zstd_ratio([car.description.encode() for car, _ in generated]) < 2.2
    assert zstd_ratio([listing.raw for listing in listings]) < 4
    assert sum(len(listing.raw) for listing in listings) / CAR_COUNT > 15_000


def test_raw_payloads_match_the_recordings(listings, real_listings):
    def by_source(records):
        payloads = defaultdict(list)
        for record in records:
            kind = RecordKind.DETAIL if record.kind is RecordKind.EXPORT else record.kind
            payloads[record.platform, kind].append(record.raw)
        return payloads

    ours, real = by_source(listings), by_source(real_listings)
    assert len(real) == sum(map(len, RECORDINGS.values()))
    for source, payloads in real.items():
        assert mean(map(len, ours[source])) == pytest.approx(mean(map(len, payloads)), rel=0.25), source
        assert zstd_ratio(ours[source]) < 1.12 * zstd_ratio(payloads), source


def test_full_cards_compress_as_the_recorded_ones_do(clone_database, generated, real_listings):
    real = saved(clone_database(), real_listings)
    for platform in RECORDINGS:
        ours, theirs = (
            zstd_ratio([card.full for car, card in cards if car.platform == platform])
            for cards in (generated, real)
        )
        assert ours < 1.12 * theirs, platform


def test_russian_descriptions_compress_no_better_than_real_prose(shared_data, cars):
    """The recorded Russian adverts are masked, so an article stands in for them."""
    page = LexborHTMLParser((shared_data / "news/articles/games_skyrim_ru.html").read_text(encoding="utf-8"))
    prose = " ".join(paragraph.text() for paragraph in page.css("p")).encode()
    ours = [car.description.encode() for car in cars if car.country == "RU"]
    ours = [text for text in ours if len(text) <= len(prose)]
    assert len(ours) > 100
    assert zstd_ratio(ours) < 1.05 * zstd_ratio([prose[: len(text)] for text in ours])


def test_the_glossary_knows_all_but_a_few_terms(generated, cars):
    assert 0.003 < share(cars, lambda car: car.untranslated_terms) < 0.02
    assert {term.partition(":")[0] for car in cars for term in car.untranslated_terms or ()} == {"option"}
    assert share(cars, lambda car: car.body_class) > 0.99
    assert not any(has_foreign(card.full.decode()) for _, card in generated)


def test_only_russian_platforms_have_a_description_on_the_card(generated):
    for car, card in generated:
        assert car.description
        assert json.loads(card.full)["description"] == (car.description if car.country == "RU" else None)


def test_cars_are_varied_with_popular_models_and_ties(cars):
    models = Counter((car.make, car.model) for car in cars)
    assert len(models) > 60
    assert 3 < models.most_common(1)[0][1] / mean(models.values()) < 10
    assert len({car.year for car in cars}) > 15
    assert len({car.description for car in cars}) == CAR_COUNT
    prices = [car.price_rub for car in cars if car.price_rub]
    assert 0.4 < len(set(prices)) / len(prices) < 0.9
    assert min(prices) > 100_000
    assert max(prices) < 25_000_000
    assert {car.price_kind for car in cars} == set(PriceKind)
    assert 0.93 < share(cars, lambda car: car.price_kind is PriceKind.SALE) < 0.98


def test_price_falls_and_mileage_grows_with_age(cars):
    grandeurs = [car for car in cars if car.model == "Grandeur" and car.price_rub]
    years = [car.year for car in grandeurs]
    assert correlation(years, [car.price_rub for car in grandeurs]) > 0.8
    assert correlation(years, [car.mileage_km for car in grandeurs]) < -0.5


def test_gaps_follow_the_platform_and_the_engine(cars):
    encar = [car for car in cars if car.platform == "encar"]
    assert {car.power_hp for car in encar} == {None}
    assert 0.7 < share(encar, lambda car: car.accident_record) < 0.9
    assert 0.35 < share(encar, lambda car: car.inspection) < 0.6
    assert share(encar, lambda car: car.diagnosis) > 0.05
    assert {car.displacement_cc for car in cars if car.fuel is Fuel.ELECTRIC} == {None}
    assert all(car.displacement_cc for car in cars if car.fuel is not Fuel.ELECTRIC)
    assert 0.3 < share(cars, lambda car: car.vin) < 0.7
