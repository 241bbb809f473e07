"""Sellers' descriptions, put together from the sentences in `data/*.txt`.

A line is one topic: who would raise it (`*` anyone, `dealer`, `private`, or `engine` for a car that has
one), then a sentence in which `[a|b]` are alternatives. No topic comes twice in a description, so it
neither contradicts itself nor compresses better than prose does.
"""

import re
from functools import cache
from itertools import product

from infra.demo.generator.dice import Dice
from infra.demo.generator.markets import DATA
from tazzz_assets.listings.codes import Fuel, SellerKind
from tazzz_assets.listings.model import Listing

_ALTERNATIVES = re.compile(r"\[([^]]*)]")
_BREAKS = ("\n", " ", " ", "\n\n")


def description(dice: Dice, car: Listing, country: str) -> str:
    opening, *topics = _topics(country, car.seller_kind or SellerKind.DEALER, car.fuel is not Fuel.ELECTRIC)
    talkativeness = dice.uniform(0.35, 1)
    sentences = [dice.pick(opening), *(dice.pick(topic) for topic in topics if dice.chance(talkativeness))]
    text = "".join([sentence + dice.pick(_BREAKS) for sentence in sentences]).rstrip()
    return text.format(name=f"{car.make_original} {car.model_original}", year=car.year, km=car.mileage_km)


def remark(dice: Dice, country: str) -> str:
    """One sentence that names no car."""
    return dice.pick(dice.pick(_topics(country, SellerKind.DEALER, False)[2:]))


@cache
def _topics(country: str, seller: SellerKind, has_engine: bool) -> list[list[str]]:
    speakers = {"*", seller.value, *(["engine"] if has_engine else [])}
    lines = (DATA / f"{country.lower()}.txt").read_text(encoding="utf-8").splitlines()
    tagged = (line.partition(" ") for line in lines)
    return [_wordings(sentence) for speaker, _, sentence in tagged if speaker in speakers]


def _wordings(sentence: str) -> list[str]:
    return ["".join(parts) for parts in product(*(part.split("|") for part in _ALTERNATIVES.split(sentence)))]
