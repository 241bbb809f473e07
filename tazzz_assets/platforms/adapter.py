"""What a platform's module implements. Adapters only parse: no files, no database, no translation."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from tazzz_assets.listings.document import Document
from tazzz_assets.listings.model import Listing

if TYPE_CHECKING:
    from tazzz_assets.platforms.fetching import PlatformProtocol

# Whose spec sheet a car's `config_car_id` names, unless its platform says otherwise.
USUAL_SHEET_SOURCE = "dongchedi"

# Heading -> trimmed cell text; an empty cell is "".
Row = Mapping[str, str]
RowParser = Callable[[Row], Listing]


class Records(NamedTuple):
    """A document's records, parsed one at a time so that a bad one costs only itself.

    An item is a JSON value or a string of HTML, and is kept as the car's raw payload.
    """

    items: Sequence[Any]
    parse: Callable[[Any], Listing]


class AdvertUrls(NamedTuple):
    """An advert's addresses in every form: old and new, desktop and mobile."""

    domain: str  # With its subdomains.
    id_pattern: str  # Searched for in "path?query&", in any case; the group that matches is the advert's id.


class PlatformAdapter:
    """Recognises a platform's formats by content. A parser raises `BadListing` for a wrong record."""

    code: ClassVar[str]
    title: ClassVar[str]  # As a Russian buyer knows the platform.
    country: ClassVar[str]  # Assumed for a car whose record names none.
    currency: ClassVar[str]
    advert_urls: ClassVar[AdvertUrls | None] = None
    # The only hosts that its photos are mirrored from; * stands for any characters.
    photo_hosts: ClassVar[tuple[str, ...]] = ()
    sheet_source: ClassVar[str] = USUAL_SHEET_SOURCE
    # Raise it when the same record would be read differently: the stored records are then read again.
    version: ClassVar[int] = 1
    # None for a platform that cannot be searched live.
    protocol: ClassVar["PlatformProtocol | None"] = None

    def read_document(self, document: Document) -> Records | None:
        """The records of one of this platform's documents, or None for anyone else's.

        Raises `Refusal` for its error pages, and `NoListings` for its other documents.
        """
        return None

    def row_parser(self, headings: Sequence[str], file_name: str) -> RowParser | None:
        """A parser for the rows of one of this platform's exports, or None for any other table."""
        return None
