"""The glossary: Russian terms by domain, and the catalogue of makes and models."""

from tazzz_assets.enrichment.glossary.vocabulary import Domain, Glossary, shipped_glossary
from tazzz_assets.enrichment.glossary.vocabulary import GlossaryEntry as Entry

__all__ = ["Domain", "Entry", "Glossary", "shipped_glossary"]
