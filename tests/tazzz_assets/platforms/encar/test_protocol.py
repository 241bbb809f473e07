import json

import pytest

from tazzz_assets.enrichment.glossary.catalogue import shipped_catalogue
from tazzz_assets.enrichment.glossary.vocabulary import shipped_glossary
from tazzz_assets.enrichment.translation.names import resolve_names
from tazzz_assets.listings.codes import Fuel
from tazzz_assets.listings.errors import Refusal
from tazzz_assets.platforms.adapter import Advert, PlatformReply, SearchTerms
from tazzz_assets.platforms.encar.adapter import FUEL_TYPES, MAKES, MODELS
from tazzz_assets.platforms.requests import make_code, model_code
from tests.tazzz_assets.platforms.fetched import listings, protocol, reply, sent


@pytest.fixture
def folder(shared_data):
    return shared_data / "listings"


def test_encar_escapes_its_own_names_and_joins_the_fuels_of_a_hybrid():
    assert sent("encar", make="ssangyong", fuel=Fuel.HYBRID)[1]["q"] == (
        "(And.Hidden.N._.(C.CarType.A._.Manufacturer.KG모빌리티(쌍용_).)_."
        "(Or.FuelType.가솔린+전기._.FuelType.디젤+전기._.FuelType.LPG+전기.))"
    )


def test_encar_from_search_to_reports(folder):
    encar = protocol("encar")
    exchanges = map(json.loads, (folder / "encar/exchanges.jsonl").read_text().splitlines())
    files = {call["url"].removeprefix(encar.base_urls["api"]): call.get("file") for call in exchanges}
    files |= {
        f"/v1/readside/vehicle/{path.stem}": f"detail/{path.name}" for path in folder.glob("encar/detail/*")
    }
    read, gone = set(), []

    def answer(request):
        if name := files.get(request.path):
            read.add(name)
            return PlatformReply((folder / "encar" / name).read_bytes())
        return None

    for path in folder.glob("encar/search/derived_*"):
        for row in listings(encar.read_page(PlatformReply(path.read_bytes()), 1).records):
            advert = Advert.of(row)
            detail = next(filter(None, map(answer, encar.detail_requests(advert))), None)
            if detail is None:
                gone += row.advert_ids
                continue
            details = encar.read_details(detail, advert)
            found = listings(details.records)
            for follow_up in details.follow_ups:
                if report := answer(follow_up.request):
                    found += listings(follow_up.read(report))
            assert {listing.source_id for listing in found} == {row.source_id}
    assert read == set(filter(None, files.values()))
    assert len(gone) == 7


def test_a_closed_insurance_record_is_no_fault_but_a_challenge_in_its_place_is():
    details = protocol("encar").read_details(reply({"vehicleId": 7}), Advert("7"))
    record = next(each for each in details.follow_ups if "/record/" in each.request.path)
    assert record.read(reply({"openData": False})).items == []
    with pytest.raises(Refusal):
        record.read(reply("<html></html>"))


def test_encars_conditions_are_written_as_its_own_facets_write_them(folder):
    facets = (folder / "encar/facets_domestic.json").read_text()
    for make in ("Hyundai", "SsangYong"):
        assert (
            json.dumps(sent("encar", make=make)[1]["q"].replace("CarType.A", "CarType.Y"), ensure_ascii=False)
            in facets
        )
    for label in (label for labels in FUEL_TYPES.values() for label in labels):
        assert f'"FuelType.{label.replace(")", "_)")}."' in facets


def test_no_recorded_encar_row_is_lost_to_the_filters_that_it_matches(folder):
    pages = (
        protocol("encar").read_page(PlatformReply(path.read_bytes()), 1)
        for path in folder.glob("encar/search/*")
    )
    rows = {
        (row["Manufacturer"], row["Model"], row["FuelType"]): (row, page)
        for page in pages
        for row in page.records.items
    }
    narrowed = 0
    for row, page in rows.values():
        car = page.records.parse(row)
        names = resolve_names(shipped_glossary(), car.make_original, car.model_original)
        spellings = tuple(text for text, name in shipped_catalogue().aliases if name == names.model)
        terms = SearchTerms(make=names.make, model=names.model, model_spellings=spellings)
        group = model_code(MODELS, terms)
        assert make_code(MAKES, terms) in (None, row["Manufacturer"])
        assert (group or "").replace(" ", "") in row["Model"].replace(" ", "")
        assert row["FuelType"] in FUEL_TYPES[car.fuel]
        narrowed += group is not None
    assert narrowed > 50
