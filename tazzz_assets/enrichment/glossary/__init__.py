"""The glossary: Russian terms by domain, and the catalogue of makes and models."""

from tazzz_assets.enrichment.glossary.vocabulary import Domain as Domain  # FORWARD
from tazzz_assets.enrichment.glossary.vocabulary import Glossary as Glossary  # FORWARD
from tazzz_assets.enrichment.glossary.vocabulary import GlossaryEntry as GlossaryEntry  # FORWARD
from tazzz_assets.enrichment.glossary.vocabulary import shipped_glossary as shipped_glossary  # FORWARD

Entry = GlossaryEntry  # FORWARD
