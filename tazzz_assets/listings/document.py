"""A platform's reply or saved page, decoded and parsed at most once however many adapters look at it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from resources.parsing.html_tree import parse_html
from resources.parsing.json_text import parse_json
from tazzz_assets.listings.errors import BadFile


@dataclass(frozen=True)
class Document:
    """Parsing raises `PastLimit`, and `BadFile` for broken JSON."""

    name: str  # The file's name. It may supply an id that the content lacks, never the format.
    text: str

    @cached_property
    def json(self) -> Any:
        """The parsed value, or None when the document is not JSON."""
        if not self.text.lstrip().startswith(("{", "[")):
            return None
        with refusing_broken_json():
            return parse_json(self.text)

    @cached_property
    def html(self) -> LexborHTMLParser | None:
        """The parsed page or fragment, or None when the document is not HTML."""
        return parse_html(self.text) if self.text.lstrip().startswith("<") else None


@contextmanager
def refusing_broken_json() -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        raise BadFile(f"broken JSON at line {error.lineno}: {error.msg}") from error
    except BadFile:
        raise
    except ValueError:
        raise BadFile("broken JSON: a number has thousands of digits") from None
