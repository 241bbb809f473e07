"""JSON request bodies, checked and described by the same struct."""

from codecs import BOM_UTF8
from typing import Any, TypeVar, cast

import msgspec
from litestar import MediaType, Request
from litestar.exceptions import ClientException
from litestar.exceptions.http_exceptions import RequestEntityTooLarge
from litestar.openapi.spec import OpenAPIMediaType, RequestBody, Schema
from litestar.status_codes import HTTP_415_UNSUPPORTED_MEDIA_TYPE

from api.problems import documented

Body = TypeVar("Body", bound=msgspec.Struct)

BODY_FAULTS = documented(
    REQUEST_ENTITY_TOO_LARGE="The body is too large.", UNSUPPORTED_MEDIA_TYPE="The body is not sent as JSON."
)


async def read_body(request: Request[Any, Any, Any], kind: type[Body]) -> Body:
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type not in (MediaType.JSON, "application/merge-patch+json"):
        raise ClientException(
            "Send the body with `Content-Type: application/json`.",
            status_code=HTTP_415_UNSUPPORTED_MEDIA_TYPE,
        )
    try:
        return msgspec.json.decode((await request.body()).removeprefix(BOM_UTF8), type=kind)
    except RequestEntityTooLarge as error:
        limit = request.route_handler.resolve_request_max_body_size()
        raise RequestEntityTooLarge(f"The body is larger than {limit:,} bytes.") from error
    except (msgspec.DecodeError, UnicodeError) as error:
        raise ClientException(f"The body is wrong: {error!s:.300}") from error


def described_body(kind: type[msgspec.Struct]) -> RequestBody:
    (root,), definitions = msgspec.json.schema_components([kind], ref_template="{name}")

    def inlined(part: Any) -> Any:
        if isinstance(part, dict):
            whole = definitions[part["$ref"]] if "$ref" in part else part
            return {key: inlined(each) for key, each in whole.items()}
        return list(map(inlined, part)) if isinstance(part, list) else part

    # Litestar renders a plain dict as it stands; its own reading of a struct loses bounds inside unions.
    return RequestBody({MediaType.JSON.value: OpenAPIMediaType(cast(Schema, inlined(root)))}, required=True)
