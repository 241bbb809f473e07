import json

import pytest

from tazzz_assets.listings.codes import Fuel, RecordKind
from tazzz_assets.listings.errors import BadFile, BadListing, NoListings, Refusal
from tazzz_assets.platforms.adapter import Advert, Document
from tazzz_assets.platforms.mobile_de.adapter import MobileDeAdapter
from tazzz_assets.platforms.mobile_de.headline import read_headline
from tests.tazzz_assets.platforms.fetched import facts, listings, next_js_stream, protocol, reply

RESULT = {
    "id": 5,
    "make": {"localized": "Skoda"},
    "model": {"localized": "Octavia"},
    "title": "Skoda Octavia III Combi 2,0 TDI Style *TOP*",
    "price": {"grs": {"amount": 11900, "currency": "EUR"}, "nt": {"amount": 10000}},
    "attr": {
        "cn": "AT",
        "loc": "Graz",
        "fr": "07/2016",
        "ml": "98.000\xa0km",
        "pw": "110\xa0kW\xa0(150\xa0PS)",
        "cc": "1.968\xa0cm³",
        "ft": "Diesel",
        "tr": "Schaltgetriebe",
        "ecol": "$undefined",
    },
    "images": [{"uri": "img.test/a"}],
    "hasDamage": True,
    "contact": {"enumType": "FSBO"},
    "sellerId": 9,
}
ROW = {
    "inner_id": "6",
    "mark": "Volvo",
    "model": "XC60",
    "title": "Volvo XC60 T8 AWD",
    "price_eur": "41000",
    "year": "2021",
    "first_registration": "05/2021",
    "km_age": "30500",
    "engine_type": "hybrid (petrol/electric)",
    "full_fuel_type": "hybrid (petrol/electric), plug-in hybrid",
    "horse_power": "392",
    "displacement_orig": "1969",
    "transmission": "automatic",
    "owners_count": "0",
    "options": '["ABS","Four-wheel drive"]',
    "climatisation": "no climatisation",
    "park_assists": "camera, rear",
    "interior_design": "full leather, beige",
    "image_urls": '[{"url":"https://img.test/b?rule=x"}]',
    "seller_country": "de",
    "seller_address2": "DE-22885\xa0Barsbüttel bei Hamburg",
}


def page(listings):
    data = "3b:" + json.dumps({"searchResults": {"listings": listings}})
    chunks = (json.dumps([1, data[start : start + 17]]) for start in range(0, len(data), 17))
    scripts = "".join(f"<script>self.__next_f.push({chunk})</script>" for chunk in chunks)
    return f"<html><title>Suche bei mobile.de</title>{scripts}</html>"


def read(html):
    return MobileDeAdapter().read_document(Document("saved.html", html))


def parse_row(**changes):
    return MobileDeAdapter().row_parser(list(ROW), "feed.csv")(ROW | changes)


def test_results_are_joined_from_many_scripts():
    records = read(page([RESULT]))
    [car] = map(records.parse, records.items)
    assert (car.source_id, car.generation, car.trim) == ("5", "III", "Combi 2.0 TDI Style")
    assert (car.year, car.month, car.mileage_km, car.price_amount) == (2016, 7, 98_000, 11_900)
    assert (car.power_hp, car.displacement_cc, car.fuel, car.gearbox) == (150, 1968, "diesel", "manual")
    assert (car.country, car.color, car.seller_kind, car.dealer_url) == ("AT", None, "private", None)
    assert car.photos == ["https://img.test/a?rule=mo-1024"]
    assert [finding.result for finding in car.inspection.findings] == ["damaged"]


@pytest.mark.parametrize(("stated", "net"), [(10000, 10_000), (9999.996, 10_000), (None, None), ("?", None)])
def test_a_net_price_is_read_where_it_is_stated(stated, net):
    records = read(page([RESULT | {"price": RESULT["price"] | {"nt": {"amount": stated}}}]))
    assert records.parse(records.items[0]).net_price_amount == net
    assert parse_row(price_eur_nt=f"{stated or ''}".partition(".")[0]).net_price_amount == (
        net and int(stated)
    )


@pytest.mark.parametrize(
    ("html", "outcome"),
    [
        ("<title>Zugriff verweigert / Access denied</title>", Refusal),
        ("<title>mobile.de</title><p>Sind Sie ein Mensch?", Refusal),
        (page([]), NoListings),
        (page([RESULT])[:900], BadFile),
    ],
)
def test_a_page_without_results_says_why(html, outcome):
    with pytest.raises(outcome) as raised:
        read(html)
    assert raised.type is outcome


def test_other_sites_and_tables_are_not_claimed():
    assert read(page([RESULT]).replace("mobile.de", "cars.test")) is None
    plain = ["mark", "model", "title", "price_eur", "year", "engine_type", "transmission"]
    assert MobileDeAdapter().row_parser(plain, "feed.csv") is None


def test_a_feed_row_gives_its_facts():
    car = parse_row()
    assert (car.fuel, car.hybrid_kind, car.hybrid_fuel, car.drive) == ("hybrid", "plug_in", "petrol", "all")
    assert (car.country, car.city, car.owners_count) == ("DE", "Barsbüttel", None)
    assert car.options == ["ABS", "rear view camera", "rear parking sensors", "full leather upholstery"]
    assert car.photos == ["https://img.test/b?rule=x"]


@pytest.mark.parametrize(
    ("cell", "month"), [("01.05.2021", 5), ("5/1/2021", 5), ("2021-05-01 00:00:00", 5), ("май.21", None)]
)
def test_a_registration_that_a_spreadsheet_took_for_a_date_keeps_its_year(cell, month):
    car = parse_row(first_registration=cell)
    assert (car.year, car.month) == (2021, month)


def test_an_electric_car_has_no_displacement():
    assert parse_row(full_fuel_type="electric").displacement_cc is None


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"inner_id": ""}, "no id"),
        ({"price_eur": "VB"}, "price is not a number"),
        ({"options": '["ABS"'}, "options is not a JSON list"),
    ],
)
def test_a_wrong_row_names_its_cause(changes, cause):
    with pytest.raises(BadListing, match=cause):
        parse_row(**changes)


@pytest.mark.parametrize(
    ("make", "model", "headline", "trim"),
    [
        ("Opel", "Astra", "Opel Astra TÜV NEU! Sport Edition", None),
        ("Audi", "A4", "Audi AUDI A4 Avant 40TDI 190 CV S-Line*AHK*Navi", "Avant 40 TDI S line"),
        ("Audi", "A3", "Audi A3 1.4 TFSI S line Paket", "1.4 TFSI"),
        ("Seat", "Leon", "Seat Leon FR 1,5 l TSI 110 kW (150 PS) 7-Gang-DSG LED", "FR 1.5 TSI DSG"),
        ("BMW", "320", "BMW 320d xDrive Touring Pano", "320d xDrive Touring"),
        ("Audi", "RS4", "Audi RS 4 Avant Keramik", "Avant"),
        ("BMW", "320", "BMW 320 i Scheckheft", "320i"),
        ("Mercedes-Benz", "C 220", "Mercedes-Benz C 220 d Avantgarde 1.Hand", "C 220 d Avantgarde"),
    ],
)
def test_a_trim_ends_where_the_advertising_starts(make, model, headline, trim):
    assert read_headline(make, model, headline).trim == trim


@pytest.mark.parametrize(
    ("make", "model", "headline", "names"),
    [
        ("Other", "Other", "Other ALFA ROMEO - Giulia 2.2", ("ALFA ROMEO", "Giulia")),
        ("Volvo", "Other", "Volvo VOLVO V60 B4", ("Volvo", "V60")),
        ("BMW", "Andere", "BMW Serie 5 Touring", ("BMW", "5 Series")),
        ("MINI", "Other", "MINI Cooper S Clubman", ("MINI", "Clubman")),
        ("Fiat", None, "Fiat 1.2 Klima", ("Fiat", None)),
    ],
)
def test_a_car_filed_under_other_is_named_by_its_headline(make, model, headline, names):
    assert read_headline(make, model, headline)[:2] == names


def test_mobile_de_advert_is_picked_from_among_the_others_on_its_page():
    values = {"firstRegistration": "03/2019", "mileage": "140.000\xa0km", "power": "110\xa0kW\xa0(150\xa0PS)"}
    advert = {
        "id": 7,
        "title": "Mazda CX-5 Sports-Line",
        "make": {"localized": "Mazda"},
        "model": {"localized": "CX-5"},
        "price": {"grs": {"amount": 16990, "currency": "EUR"}},
        "contact": {"address2": "NL-1011 Amsterdam"},
        "attributes": [
            {"tag": tag, "value": value} for tag, value in (values | {"fuel": ["Diesel"]}).items()
        ],
    }
    html = next_js_stream(
        [{"listing": {"id": 7}}, {"listing": advert | {"id": 8, "more": 1}}, {"listing": advert}]
    )
    html += '<ul data-testid="vip-features-list"><li>ABS</li></ul>'
    (car,) = listings(protocol("mobile_de").read_details(reply(html), Advert("7")).records)
    expected = {
        "source_id": "7",
        "kind": RecordKind.DETAIL,
        "year": 2019,
        "mileage_km": 140_000,
        "power_hp": 150,
        "fuel": Fuel.DIESEL,
        "price_amount": 16_990,
        "country": "NL",
        "options": ["ABS"],
    }
    assert facts(car, expected) == expected
