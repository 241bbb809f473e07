"""A car's body class, from what its platform says or else from its model."""

import re

from tazzz_assets.enrichment.caching import remembered
from tazzz_assets.enrichment.glossary import Domain, Glossary
from tazzz_assets.enrichment.glossary.catalogue import BODY_CODES
from tazzz_assets.enrichment.title import car_title
from tazzz_assets.listings.codes import BodyClass
from tazzz_assets.listings.model import Car

_PASSENGER_BODIES = {BodyClass.SEDAN, BodyClass.HATCHBACK, BodyClass.LIFTBACK, BodyClass.COUPE}
# Words by which a generation or trim departs from the model's usual body. The first match decides.
_DEPARTURES = [
    (re.compile(rf"\b(?:{words})\b", re.IGNORECASE), body)
    for words, body in (
        # Each of these means different bodies on different models.
        ("gran coup[eé]|4-дверное купе|gran turismo|gt|sportback|touring|tourer", None),
        ("cabrio|cabriolet|convertible|roadster|spyder|spider|кабриолет|родстер", BodyClass.CONVERTIBLE),
        ("avant|variant|combi|estate|wagon|sw|allroad|shooting brake|универсал", BodyClass.WAGON),
        ("coup[eé]|купе", BodyClass.COUPE),
        ("hatchback|х[эе]тчбек", BodyClass.HATCHBACK),
        ("sedan|седан", BodyClass.SEDAN),
    )
]


def classify_body(car: Car, glossary: Glossary) -> BodyClass | None:
    if car.body_type and (stated := _stated_body(glossary, car.body_type)):
        return stated
    title = car_title(car, glossary)
    if title.usual_body and title.usual_body not in _PASSENGER_BODIES:
        return title.usual_body
    return _version_body(title.usual_body, f"{title.generation or ''} {title.trim or ''}")


@remembered
def _stated_body(glossary: Glossary, body_type: str) -> BodyClass | None:
    code = glossary.get(Domain.BODY, body_type)
    return BODY_CODES.get(body_type.strip().lower() if code is None else code)


@remembered
def _version_body(usual_body: BodyClass | None, version: str) -> BodyClass | None:
    return next((body for words, body in _DEPARTURES if words.search(version)), usual_body)
