"""The shapes of a spec sheet: the served one, and tolerant readers of the two sites' JSON."""

import re
from enum import StrEnum
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

MASK = "□"  # Stands for words that Autohome replaced with an empty tag.

_MASKED = re.compile(r"(?:<span[^<>]{0,200}hs_kw[^<>]{0,200}>\s*</span>)+")
_BREAK = re.compile(r"<br\s*/?>")
_TAG = re.compile(r"</?[a-zA-Z][^<>]{0,500}>")

Availability = Literal["standard", "optional", "absent"]
LineKind = Literal["line", "choices", "package", "note"]


class SheetSource(StrEnum):
    """The site that a sheet comes from. The two number their trims apart, so one id may mean two cars."""

    DONGCHEDI = "dongchedi"
    AUTOHOME = "autohome"


class BadSheet(ValueError):
    """Raised for a value that has neither site's shape."""


def source_of(config: Any) -> SheetSource:
    if isinstance(config, dict):
        if isinstance(config.get("info"), dict):
            return SheetSource.DONGCHEDI
        if isinstance(config.get("paramtypeitems"), list):
            return SheetSource.AUTOHOME
    raise BadSheet("it has neither DongCheDi's `info` nor Autohome's `paramtypeitems`")


def parsed(column: Any) -> Any:
    """Returns a column's value, parsing a Russian copy that came as `Raw` because it is seldom needed."""
    return msgspec.json.decode(column) if type(column) is msgspec.Raw else column


def objects(value: Any) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def text(value: Any) -> str:
    if type(value) is str:
        return value
    if type(value) is int:
        return f"{value}"
    # A tool may have turned the code 1 into 1.0.
    return str(value).removesuffix(".0") if type(value) is float else ""


def unmarked(value: Any) -> str:
    """Returns Autohome's text without its markup, and with `MASK` for each run of masked words."""
    line = text(value).replace("&nbsp;", " ").replace("&amp;", "&")
    if "<" in line:
        line = _TAG.sub("", _BREAK.sub("\n", _MASKED.sub(MASK, line)))
    return line.strip()


class SheetPrice(Struct, frozen=True, gc=False):
    amount: int
    currency: str = "CNY"


class SheetChoice(Struct, gc=False):
    label: str
    availability: Availability | None
    price: SheetPrice | None


class SheetLine(Struct, gc=False):
    kind: LineKind
    label: str
    value: Annotated[
        str | None, Meta(description="The figure or text; a package's contents; the standard choices.")
    ]
    availability: Annotated[
        Availability | None, Meta(description="Null for a plain fact. Of choices, the best that any has.")
    ]
    price: Annotated[SheetPrice | None, Meta(description="The maker's price of the option in China.")]
    choices: tuple[SheetChoice, ...] = ()


class SheetSection(Struct):
    title: str
    lines: list[SheetLine]


class SpecSheet(Struct, kw_only=True):
    config_car_id: int | None
    source: SheetSource
    make: str | None
    model: str | None
    trim: str | None
    model_year: int | None
    official_price: Annotated[SheetPrice | None, Meta(description="The list price of a new car in China.")]
    sections: list[SheetSection]
    masked_lines: Annotated[int, Meta(description="Lines left out because the site hid words of them.")] = 0
