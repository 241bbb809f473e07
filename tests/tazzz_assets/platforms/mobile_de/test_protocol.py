from tazzz_assets.listings.codes import Fuel, RecordKind
from tazzz_assets.platforms.adapter import Advert
from tests.tazzz_assets.platforms.fetched import facts, listings, next_js_stream, protocol, reply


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
