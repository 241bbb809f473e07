"""The body that saves an alert: the parameters of GET /cars, flat or under `filters`."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct, defstruct, structs

from tazzz_assets.catalog.filters import RANGES
from tazzz_assets.catalog.query import PARAMETER_SCHEMAS, BadParameter, CarFilter, PageQuery, parse_query

MAX_NAME_CHARS = 100


def _as_in_a_query(field: structs.FieldInfo) -> Any:
    """A value may also be the text that a query string would hold."""
    if field.default == ():
        return field.type | Annotated[str, Meta(max_length=4000)] | None
    if field.name.rpartition("_")[0] in RANGES or field.name == "offset":
        return field.type | Annotated[str, Meta(pattern="^[0-9]{0,15}$")] | None
    if PARAMETER_SCHEMAS[field.name]["type"] == "boolean":
        return field.type | Annotated[str, Meta(pattern="^(true|false|)$")]
    return field.type | None


# The sort and the paging pass and are dropped, so that a page can send its query as it stands.
_PARAMETERS = [(field.name, _as_in_a_query(field), None) for field in structs.fields(PageQuery)]
AlertFilters = defstruct("AlertFilters", _PARAMETERS, forbid_unknown_fields=True, module=__name__)
AlertForm = defstruct(
    "AlertForm",
    [
        ("name", Annotated[str, Meta(max_length=MAX_NAME_CHARS)] | None, None),
        ("filters", AlertFilters | None, None),
    ],
    bases=(AlertFilters,),
    module=__name__,
)


def read_form(form: Struct) -> tuple[str | None, CarFilter]:
    """The name and the filter."""
    flat = msgspec.to_builtins(form)
    name, nested = flat.pop("name") or "", flat.pop("filters") or {}
    if "\0" in name:
        raise BadParameter("name", "holds a NUL character")
    parameters = [
        (parameter, str(value))
        for parameter, given in (*flat.items(), *nested.items())
        if given is not None
        for value in (given if isinstance(given, list | tuple) else [given])
    ]
    return name.strip() or None, parse_query(parameters)
