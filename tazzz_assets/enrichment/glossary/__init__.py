"""The vocabulary: Russian terms by domain, and the catalogue of makes and models."""

from tazzz_assets.enrichment.glossary.vocabulary import Domain, Entry, Glossary, shipped_glossary

__all__ = ["Domain", "Entry", "Glossary", "shipped_glossary"]
