"""The equipment grade that a trim names, spelled one way on every platform."""

import re

from tazzz_assets.enrichment.caching import remembered
from tazzz_assets.enrichment.fragments import clean, split_fragments
from tazzz_assets.enrichment.glossary import Domain, Glossary

# Engines, gearboxes and drives are codes (`TDI`, `xDrive`, `2.0T`), and translations are in lower case.
_NAME = re.compile(r"[A-ZÀ-Þ][a-zà-ÿ']{2,}(?:-[A-Za-z][a-z]+)?|[A-Z]{5,}|[a-z]{5,}|[А-ЯЁ][а-яё]{3,}")


@remembered
def canonical_trim(glossary: Glossary, trim_ru: str | None) -> str | None:
    """What is left of a translated trim without its engine, gearbox, drive and body; "" if nothing is."""
    if trim_ru is None:
        return None
    names = []
    for text, is_known in split_fragments(clean(trim_ru), glossary.table(Domain.GRADE)):
        if is_known:
            names.append(text)
        else:
            words = re.split(r"[\s()\[\],/;:]+", text)
            names.extend(word.capitalize() for word in words if _NAME.fullmatch(word))
    return " ".join(dict.fromkeys(filter(None, names)))
