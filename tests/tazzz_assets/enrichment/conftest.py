import pytest

from tazzz_assets.enrichment.glossary.vocabulary import Domain, Glossary, GlossaryEntry
from tazzz_assets.enrichment.translation.cars import translate_car
from tazzz_assets.listings.model import Car
from tazzz_assets.vehicles.table import shipped_table

TERMS = {
    Domain.TRIM: {
        "더 뉴": "The New",
        "2세대": "2-е поколение",
        "가솔린": "бензин",
        "밴": "фургон",
        "모던": "Modern",
        "스페셜": "Special",
        "인승": "мест",
        "렌터카용": "для проката",
        "豪华": "Luxury",
        "豪华运动": "Luxury Sport",
        "运动版": "Sport",
        "自动": "АКПП",
        "改款": "обновлённый",
        "型": "-",
        "AT": "АКПП",
    },
    Domain.COLOR: {
        "흰색": "Белый",
        "black": "Чёрный",
        "metallic": "Металлик",
        "其他": "-",
        "чёрный": "Чёрный",
    },
    Domain.CITY: {"경기": "Кёнгидо", "수원": "Сувон", "北京": "Пекин", "München": "Мюнхен"},
    Domain.OPTION: {"선루프": "Люк", "天窗": "Люк", "기타": "-"},
    Domain.INSPECTION: {"원동기": "Двигатель", "누유": "Течь масла", "없음": "нет", "기타": "-"},
    Domain.BODY: {"Kombi": "wagon", "대형차": "-"},
}


@pytest.fixture(scope="session")
def glossary():
    """The shipped catalogue with a few terms, so that these tests hold whatever the term files say."""
    entries = [GlossaryEntry(domain, *pair) for domain, pairs in TERMS.items() for pair in pairs.items()]
    return Glossary(shipped_table(), entries)


@pytest.fixture(scope="session")
def translated(glossary):
    def translate(make=None, model=None, *, using=glossary, **facts):
        car = Car(platform="tazzz", source_id="1", make_original=make, model_original=model, **facts)
        translate_car(car, using)
        return car

    return translate
