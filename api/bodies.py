"""The request class that decodes a handler's `data`, and the bodies that hold the filters of GET /cars."""

from codecs import BOM_UTF8
from typing import Annotated, Any

import msgspec
from litestar import MediaType, Request
from litestar.exceptions import ClientException
from litestar.exceptions.http_exceptions import RequestEntityTooLarge
from litestar.status_codes import HTTP_415_UNSUPPORTED_MEDIA_TYPE
from msgspec import Meta, structs

from resources.files.disk import KB
from tazzz_assets.catalog.parameters import explain_error, field_schemas
from tazzz_assets.catalog.query import PARAMETER_SCHEMAS, PageQuery

MAX_FILTER_BODY_BYTES = 64 * KB
_JSON_TYPES = (MediaType.JSON, "application/merge-patch+json")


class JsonRequest(Request[Any, Any, Any]):
    """Takes only JSON, and only as OpenAPI describes it. Litestar alone would take "2021" for a number."""

    async def body(self) -> bytes:
        if self.content_type[0].strip().lower() not in _JSON_TYPES:
            raise ClientException(
                "Send the body with `Content-Type: application/json`.",
                status_code=HTTP_415_UNSUPPORTED_MEDIA_TYPE,
            )
        try:
            body = await super().body()
        except RequestEntityTooLarge as error:
            limit = self.route_handler.resolve_request_max_body_size()
            raise RequestEntityTooLarge(f"The body is larger than {limit:,} bytes.") from error
        if not body:
            raise ClientException("The body is wrong: it is empty.")
        return body.removeprefix(BOM_UTF8)

    async def json(self) -> Any:
        kind = self.route_handler.parsed_fn_signature.parameters["data"].annotation
        try:
            return msgspec.json.decode(await self.body(), type=kind)
        except (msgspec.DecodeError, UnicodeError) as error:
            is_of_a_field = isinstance(error, msgspec.ValidationError)
            named = explain_error(str(error), field_schemas(kind)) if is_of_a_field else None
            raise named or ClientException(f"The body is wrong: {error!s:.300}") from error


def _typed_or_text(field: structs.FieldInfo) -> Any:
    """Returns a parameter's type in a body, where a value may also be the text that a query would hold."""
    as_text = {
        "array": Annotated[str, Meta(max_length=4000)],
        "integer": Annotated[str, Meta(pattern="^[0-9]{0,15}$")],
        "boolean": Annotated[str, Meta(pattern="^(true|false|)$")],
    }

    return field.type | as_text.get(PARAMETER_SCHEMAS[field.name]["type"]) | None


# The bodies of alerts and searches take their fields from here, and pass them to `from_mapping`.
BODY_TYPES = {field.name: _typed_or_text(field) for field in structs.fields(PageQuery)}
