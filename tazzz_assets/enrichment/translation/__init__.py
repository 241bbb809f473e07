"""Translation of cars and spec sheets: terms by the glossary, prose by a language model."""

from tazzz_assets.enrichment.translation.cars import translate_car

__all__ = ["translate_car"]
