"""A sheet's four columns, as text and as parsed values."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import msgspec

SourceName: TypeAlias = Literal["dongchedi", "autohome"]
# The columns' UTF-8 bytes, in the order of COLUMNS.
Texts: TypeAlias = Sequence[bytes | None]

COLUMNS = ("config_json", "properties_json", "config_json_ru", "properties_json_ru")


class SheetKey(NamedTuple):
    config_car_id: int
    source: SourceName = "dongchedi"


class NewSheet(NamedTuple):
    config_car_id: int
    config_json: str | None
    properties_json: str | None = None
    config_json_ru: str | None = None
    properties_json_ru: str | None = None
    source: SourceName = "dongchedi"

    @property
    def key(self) -> SheetKey:
        return SheetKey(self.config_car_id, self.source)

    @property
    def texts(self) -> Texts:
        columns = (self.config_json, self.properties_json, self.config_json_ru, self.properties_json_ru)
        return [None if text is None else text.encode() for text in columns]


class SheetValues(NamedTuple):
    """The four columns, parsed. None stands for null, empty or malformed; key order means nothing."""

    config: Any = None
    properties: Any = None
    config_ru: Any = None
    properties_ru: Any = None


class LoadedSheet(NamedTuple):
    config_car_id: int
    source: SourceName
    rev: int
    values: SheetValues
    malformed: dict[str, str]  # The cause, by column.


def parse_texts(texts: Texts, beneath: Sequence[Any] = (None,) * 4) -> tuple[SheetValues, dict[str, str]]:
    """Returns the values, and each malformed column's fault. A null column takes its value from `beneath`."""
    values, malformed = list(beneath), {}
    for number, text in enumerate(texts):
        if text is None:
            continue
        values[number] = None
        try:
            if text and not text.isspace():
                values[number] = msgspec.json.decode(text)
        except (msgspec.DecodeError, RecursionError) as error:
            malformed[COLUMNS[number]] = str(error)
    return SheetValues(*values), malformed
