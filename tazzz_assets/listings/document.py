"""A platform's reply or saved page, decoded and parsed at most once however many adapters look at it."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from tazzz_assets.listings.errors import BadFile


@dataclass(frozen=True)
class Document:
    name: str  # The file's name. It may supply an id that the content lacks, never the format.
    text: str

    @cached_property
    def json(self) -> Any:
        """The parsed value, or None when the document is not JSON."""
        if not self.text.lstrip().startswith(("{", "[")):
            return None
        try:
            return json.loads(self.text)
        except json.JSONDecodeError as error:
            raise BadFile(f"broken JSON at line {error.lineno}: {error.msg}") from error

    @cached_property
    def html(self) -> LexborHTMLParser | None:
        """The parsed page or fragment, or None when the document is not HTML."""
        return LexborHTMLParser(self.text) if self.text.lstrip().startswith("<") else None
