"""A spec sheet as the API serves it."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from tazzz_assets.configurations.shapes import Source

Availability = Literal["standard", "optional", "absent"]
LineKind = Literal["line", "choices", "package", "note"]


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
    source: Source
    make: str | None
    model: str | None
    trim: str | None
    model_year: int | None
    official_price: Annotated[SheetPrice | None, Meta(description="The list price of a new car in China.")]
    sections: list[SheetSection]
    masked_lines: Annotated[int, Meta(description="Lines left out because the site hid words of them.")] = 0
