"""Parsing XML within limits. A name keeps its prefix, or a long namespace would be copied into each."""

from typing import NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from resources.parsing import PastLimit

MAX_TAGS = 100_000


def xml_parser() -> expat.XMLParserType:
    """Returns a bare parser. It raises `PastLimit` for a DOCTYPE that could make the text grow."""
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.EntityDeclHandler = parser.AttlistDeclHandler = _refuse_declaration
    return parser


def parse_xml(text: str) -> Element:
    """Returns the root of a small document. Raises `PastLimit`, or `ExpatError` where the XML is broken."""
    if text.count("<") > MAX_TAGS:
        raise PastLimit(f"the XML has more than {MAX_TAGS:,} tags")
    tree, parser = TreeBuilder(), xml_parser()
    parser.StartElementHandler = tree.start
    parser.EndElementHandler = tree.end
    parser.CharacterDataHandler = tree.data
    parser.Parse(text, True)
    return tree.close()


def local_name(name: str) -> str:
    return name.rpartition(":")[2]


def _refuse_declaration(*_: object) -> NoReturn:
    raise PastLimit("its DOCTYPE declares XML entities or attributes, which are not read")
