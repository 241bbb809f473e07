"""Makes and cities, which Drom gives only inside a title, a link or the file's name."""

import re
from itertools import accumulate
from pathlib import PurePath

from anyascii import anyascii

_MAKE_NAMES = """
Acura, Alfa Romeo, Aston Martin, Audi, BAIC, Belgee, Bentley, BMW, BYD, Cadillac, Changan, Chery, Chevrolet,
Chrysler, Citroen, Daewoo, Daihatsu, Datsun, Dodge, Dongfeng, Exeed, FAW, Ferrari, Fiat, Ford, GAC, GAZ,
Geely, Genesis, GMC, Great Wall, Haval, Honda, Hongqi, Hummer, Hyundai, Infiniti, Isuzu, JAC, Jaecoo,
Jaguar, Jeep, Jetour, Kaiyi, Kia, Lada, Lamborghini, Land Rover, Lexus, Li Auto, Lifan, Lincoln, Maserati,
Mazda, Mercedes-Benz, MINI, Mitsubishi, Moskvich, Nissan, Omoda, Opel, Peugeot, Porsche, Ravon, Renault,
Rolls-Royce, Saab, SEAT, Skoda, Smart, SsangYong, Subaru, Suzuki, Tank, Tesla, Toyota, UAZ, Volkswagen,
Volvo, Voyah, Zeekr
"""
LINK = re.compile(
    r"https?://(?P<city>[\w-]+)\.drom\.ru/(?:[\w-]+/)?(?P<make>[\w-]+)/[^/]+/(?P<id>\d{1,12})\.html"
)
TITLE = re.compile(r"(?:Продажа )?(?P<name>[^,]+), (?P<year>\d{4})(?: года?)?(?: во? (?P<place>.+))?")
_WORD = re.compile(r"[a-z]+")
# The prepositional ending -> what the name may end in: Одинцове, Казани, Химках, Сочи.
_NOMINATIVE_ENDINGS = {"е": ("", "а", "о"), "и": ("ь", "и"), "ах": ("и", "ы"), "о": ("о",)}


def _words(name: str) -> list[str]:
    return _WORD.findall(anyascii(name).lower())


def _letters(name: str) -> str:
    return "".join(_words(name))


_MAKES = {_letters(make): make.strip() for make in _MAKE_NAMES.split(",")} | {
    "mercedes": "Mercedes-Benz",
    "vaz": "Lada",
    "vw": "Volkswagen",
}


def make_in_file_name(file_name: str) -> str | None:
    """The one make in `export_bmw.csv` or `Land Rover (2).xlsx`. Other words are never taken for a make."""
    words = _words(PurePath(file_name).name)
    phrases = [*words, *map(str.__add__, words, words[1:])]
    makes = {_MAKES[phrase] for phrase in phrases if phrase in _MAKES}
    return makes.pop() if len(makes) == 1 else None


def split_make_and_model(name: str, make_slug: str) -> tuple[str, str | None]:
    """The link's `land_rover` tells how many words of `Land Rover Defender` are the make."""
    words = name.split(" ")
    beginnings = list(accumulate(map(_letters, words[:3])))
    make = _letters(make_slug)
    make_length = beginnings.index(make) + 1 if make in beginnings else 1
    return " ".join(words[:make_length]), " ".join(words[make_length:]) or None


def city_of(place: str | None, city_slug: str, region: str | None) -> str | None:
    """`Одинцово` from the title's "в Одинцове" and the link's `odintsovo`; the region when in doubt."""
    if place is None:
        return region
    capital = (region or "").partition(" и ")[0]
    if capital and place[:-1] in (capital, capital[:-1]):
        return capital
    for ending, nominatives in _NOMINATIVE_ENDINGS.items():
        # A link has no soft sign, so it cannot tell Ярославль from Барнаул.
        if place.endswith(ending) and not place.endswith("ле") and " " not in place:
            for nominative in nominatives:
                city = place.removesuffix(ending) + nominative
                if _letters(city)[-3:] == _letters(city_slug)[-3:]:
                    return city
    return region
