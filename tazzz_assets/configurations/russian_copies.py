"""The `_ru` columns of the old form: the same JSON, with what the glossary knows in Russian."""

from typing import Any

from tazzz_assets.configurations import wording
from tazzz_assets.enrichment.glossary import Glossary
from tazzz_assets.listings.scripts import has_foreign

# Keys stay as they are, since a line finds its cells by them.
_WORDS = {"text": wording.label, "name": wording.label, "value": wording.value, "car_name": wording.trim}


def russian_copy(value: Any, glossary: Glossary, key: str = "", *, romanises: bool = False) -> Any:
    if isinstance(value, dict):
        return {name: russian_copy(each, glossary, name, romanises=romanises) for name, each in value.items()}
    if isinstance(value, list):
        return [russian_copy(each, glossary, key, romanises=romanises) for each in value]
    if key in _WORDS and isinstance(value, str) and has_foreign(value):
        shown, is_translated, _ = _WORDS[key](glossary, value)
        return (shown or "") if is_translated or romanises else value
    return value
