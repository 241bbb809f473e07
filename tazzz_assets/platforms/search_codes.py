"""What the platforms call makes and models in a request. A name that is not here is filtered locally.

A make that a platform splits or files under another (Geely, Maybach, Chevrolet in Korea) is left out, and so
is such a model, since one code would lose the rest of its cars. Only these values reach a request, never
what a visitor typed.
"""

import unicodedata
from collections.abc import Iterable, Mapping

from tazzz_assets.platforms.adapter import SearchTerms


def _table(pairs: str) -> dict[str, str]:
    """From `Land Rover 49, Lexus 52`."""
    parts = (pair.strip().rpartition(" ") for pair in pairs.split(","))
    return {name: code for name, _, code in parts}


def _as_named(names: str) -> dict[str, str]:
    return {name: name for name in names.split(", ")}


def _as_slugs(names: str) -> dict[str, str]:
    return {name: name.lower() for name in names.split()}


ENCAR_MAKES = _table(
    """
    Aston Martin 애스턴마틴, Audi 아우디, BMW BMW, Bentley 벤틀리, Cadillac 캐딜락, Ford 포드,
    Genesis 제네시스, Honda 혼다, Hummer 험머, Hyundai 현대, Infiniti 인피니티, Jaguar 재규어,
    Jeep 지프, Kia 기아, Lamborghini 람보르기니, Land Rover 랜드로버, Lexus 렉서스, Lincoln 링컨,
    MINI 미니, Maserati 마세라티, Mazda 마쯔다, Mercedes-Benz 벤츠, Mitsubishi 미쯔비시,
    Nissan 닛산, Peugeot 푸조, Polestar 폴스타, Porsche 포르쉐, SsangYong KG모빌리티(쌍용),
    Tesla 테슬라, Toyota 도요타, Volkswagen 폭스바겐, Volvo 볼보
    """
)
ENCAR_MODEL_GROUPS = {
    "Hyundai": _as_named(
        "그랜저, 아반떼, 쏘나타, 싼타페, 투싼, 팰리세이드, 코나, 스타리아, 캐스퍼, 베뉴, 아이오닉5, 아이오닉6"
    ),
    "Kia": _as_named(
        "K3, K5, K7, K8, K9, 카니발, 쏘렌토, 스포티지, 셀토스, 모하비, 모닝, 레이, 니로, 스팅어, EV6"
    ),
    "Genesis": _as_named("G70, G80, G90, GV60, GV70, GV80"),
    "BMW": _as_named("1시리즈, 7시리즈, X1, X3, X4, X5, X6, X7"),
    "Tesla": _as_named("모델 3, 모델 Y"),
}
KB_MAKES = _table(
    """
    Acura 167, Alfa Romeo 143, Aston Martin 156, Audi 109, BMW 107, BYD 176, Bentley 138,
    Buick 139, Cadillac 146, Chrysler 121, Citroen 118, Ferrari 148, Fiat 113, Ford 122,
    Genesis 189, Honda 123, Hyundai 101, Infiniti 153, Jaguar 115, Jeep 170, Kia 102,
    Lamborghini 132, Land Rover 116, Lexus 133, Lincoln 136, MINI 160, Maserati 137, Mazda 126,
    McLaren 173, Mercedes-Benz 108, Mitsubishi 125, Nissan 128, Peugeot 110, Polestar 158,
    Porsche 114, Rolls-Royce 119, Smart 166, SsangYong 104, Subaru 140, Suzuki 141, Tesla 190,
    Toyota 124, Volkswagen 112, Volvo 117
    """
)
_KB_HYUNDAI_MODELS = _table(
    """
    i30 1131, i40 1234, 그랜저 1101, 넥쏘 2709, 맥스크루즈 1242, 베뉴 2732, 베라크루즈 1130, 벨로스터 1229,
    스타리아 2778, 싼타페 1121, 쏘나타 1108, 아반떼 1109, 아이오닉5 2780, 아이오닉6 2829, 에쿠스 1111,
    엑센트 1112, 캐스퍼 2792, 코나 2694, 투싼 1129, 팰리세이드 2722, 포터 1126
    """
)
KB_MODELS = {"Hyundai": _KB_HYUNDAI_MODELS}
CHE168_MAKES = _table(
    """
    Acura 60, Aion 313, Alfa Romeo 34, Aston Martin 35, Audi 33, Avatr 502, BMW 15, BYD 75,
    Baojun 120, Bentley 39, Bestune 95, Buick 38, Cadillac 47, Chevrolet 71, Citroen 72,
    Deepal 530, Denza 161, Exeed 350, Ferrari 42, Ford 8, Genesis 371, Haval 181, HiPhi 383,
    Honda 14, Hongqi 91, Hyundai 12, Infiniti 73, Jaguar 44, Jeep 46, Kia 62, Lamborghini 48,
    Land Rover 49, Leapmotor 318, Lexus 52, Li Auto 345, Lincoln 51, Lynk & Co 279, MG 20,
    MINI 56, Maserati 57, Mazda 58, McLaren 129, Mercedes-Benz 36, Mitsubishi 68, Neta 309,
    Nio 284, Nissan 63, Ora 331, Peugeot 13, Polestar 308, Porsche 40, Roewe 19, Rolls-Royce 54,
    Skoda 67, Smart 45, Subaru 65, Suzuki 53, Tank 458, Tesla 133, Toyota 3, Volkswagen 1,
    Volvo 70, Voyah 425, Wuling 114, Xiaomi 489, Xpeng 275, Zeekr 456
    """
)
DONGCHEDI_MAKES = _table(
    """
    Aion 242, Audi 2, BMW 4, BYD 16, Buick 12, Ford 7, Honda 9, Hongqi 59, Infiniti 29,
    Jaguar 31, Land Rover 19, Lexus 22, MINI 65, Mazda 15, Mercedes-Benz 3, Mitsubishi 26,
    Nissan 10, Peugeot 61, Porsche 20, Smart 48, Subaru 33, Suzuki 50, Tesla 63, Toyota 5,
    Volkswagen 1
    """
)
# Public clients disagree on many ids. These are the ones that two or more of them give.
MOBILE_DE_MAKES = _table(
    """
    Audi 1900, BMW 3500, Cupra 3, Ford 9000, Honda 11000, Hyundai 11600, Kia 13200, MINI 17500,
    Mazda 16800, Mercedes-Benz 17200, Nissan 18700, Opel 19000, Porsche 20100, Seat 22500,
    Skoda 22900, Tesla 135, Toyota 24100, Volkswagen 25200, Volvo 25100
    """
)

# Model-labelled, after the pattern of the links that public clients use.
_RUSSIAN_MAKES = _as_slugs(
    """
    Audi BMW Changan Chery Chevrolet Citroen Ford Geely Haval Honda Hyundai Infiniti Jaguar Jeep Kia
    Lexus Mazda Mercedes-Benz Mitsubishi Nissan Opel Peugeot Porsche Renault Skoda Subaru Suzuki Tesla
    Toyota Volkswagen Volvo
    """
) | {"Land Rover": "land_rover"}
AVITO_MAKES = _RUSSIAN_MAKES | {"Lada": "vaz_lada"}
DROM_MAKES = _RUSSIAN_MAKES | {"Lada": "lada"}
RUSSIAN_MODELS = {
    "Audi": _as_slugs("Q7"),
    "BMW": _as_slugs("X1 X3 X5 X6 X7"),
    "Hyundai": _as_slugs("Creta Solaris Tucson"),
    "Kia": _as_slugs("Seltos Sportage"),
    "Nissan": _as_slugs("X-Trail"),
    "Renault": _as_slugs("Duster"),
    "Skoda": _as_slugs("Kodiaq Rapid"),
    "Toyota": _as_slugs("Camry RAV4"),
    "Volkswagen": _as_slugs("Touareg"),
}


def make_code(codes: Mapping[str, str], terms: SearchTerms) -> str | None:
    return _only_code(codes, (terms.make, *terms.make_spellings))


def model_code(codes_by_make: Mapping[str, Mapping[str, str]], terms: SearchTerms) -> str | None:
    make = make_code({name: name for name in codes_by_make}, terms)
    return _only_code(codes_by_make[make], (terms.model, *terms.model_spellings)) if make else None


def _only_code(codes: Mapping[str, str], spellings: Iterable[str | None]) -> str | None:
    wanted = {_key(spelling) for spelling in spellings if spelling}
    found = {code for name, code in codes.items() if _key(name) in wanted}
    return found.pop() if len(found) == 1 else None


def _key(name: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))
