import pytest

from tazzz_assets.audience.selections import read_advert_url
from tazzz_assets.catalog.parameters import BadParameter

ADVERTS = {
    "encar": [
        "https://fem.encar.com/cars/detail/4123456",
        "FEM.ENCAR.COM/cars/detail/4123456/?pageid=dc&carid=1#top",
        "http://www.encar.com/dc/dc_cardetailview.do?pageid=x&carid=4123456&wtClick_korList=015",
        "https://m.encar.com/ca/view.do?carId=4123456",
        "https://api.encar.com/v1/readside/vehicle/4123456",
    ],
    "kbchachacha": [
        "https://www.kbchachacha.com/public/car/detail.kbc?carSeq=4123456",
        "https://m.kbchachacha.com/public/web/car/detail.kbc?utm_source=a&carSeq=4123456#x",
    ],
    "che168": [
        "http://m.che168.com/dealer/77/4123456.html?pvareaid=1",
        "https://m.che168.com/cardetail/index?infoid=4123456&pvareaid=1",
        "https://global.che168.com/en/detail/4123456",
    ],
    "dongchedi": ["https://www.dongchedi.com/usedcar/4123456", "//m.dongchedi.com/usedcar/4123456/?zt=share"],
    "mobile_de": [
        "https://suchen.mobile.de/fahrzeuge/details.html?action=parkItem&refId=9&id=4123456&vc=Car",
        "https://m.mobile.de/auto-inserat/audi-a6-45-saarbr%C3%BCcken/4123456.html?ref=srp",
    ],
    "avito": [
        "https://www.avito.ru/moskva/avtomobili/kia_rio_1.6_at_2019_85_000_km_4123456?context=H4s_1",
        "https://m.avito.ru/4123456",
    ],
    "drom": ["https://moscow.drom.ru/bmw/x7/4123456.html", "auto.drom.ru/moscow/bmw/x7/4123456.html?utm=1"],
}


@pytest.mark.parametrize(("platform", "url"), [(code, url) for code, urls in ADVERTS.items() for url in urls])
def test_an_advert_is_known_in_the_forms_that_people_paste(platform, url):
    assert read_advert_url(url) == (platform, "4123456")


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("https://notencar.com/cars/detail/1", "no known platform"),
        ("https://encar.com@cars.example/cars/detail/1", "no known platform"),
        ("https://cars.example/?to=https://fem.encar.com/cars/detail/1", "no known platform"),
        ("https://www.avito.ru/moskva/avtomobili?p=2", "not the address of an advert"),
        ("https://home.mobile.de/home/redirect.html?customerId=1", "not the address of an advert"),
        ("https://fem.encar.com/cars/detail/12x", "not the address of an advert"),
        ("https://drom.ru/" + "1/" * 2000, "longer than"),
    ],
)
def test_anything_else_is_refused_with_its_cause(url, cause):
    with pytest.raises(BadParameter, match=cause):
        read_advert_url(url)
