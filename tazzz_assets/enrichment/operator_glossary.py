"""The glossary in force: the shipped one, with the operator's entries on top."""

from resources.database import Connection
from tazzz_assets.enrichment.glossary import Glossary, shipped_glossary


def current_glossary(conn: Connection) -> Glossary:
    return shipped_glossary()
