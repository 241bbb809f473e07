"""The OpenAPI document and its page, which loads nothing from outside."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import distribution, version
from typing import Any

from litestar import Router
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import SwaggerRenderPlugin
from litestar.openapi.spec import Components, OpenAPIType, Operation, Parameter, Schema, SecurityScheme
from litestar.static_files import create_static_files_router
from litestar.types import Middleware

from api.operator import OPERATOR_SCHEMES
from tazzz_assets.catalog.query import PARAMETER_SCHEMAS

_ASSETS = "/schema-assets"


@dataclass
class PageOperation(Operation):
    """Describes the parameters from the struct that validates them, so the two cannot part."""

    def __post_init__(self) -> None:
        self.parameters = [
            Parameter(name, "query", _schema(field), field.get("description"), allow_empty_value=True)
            for name, field in PARAMETER_SCHEMAS.items()
        ]


@dataclass
class FullCardOperation(Operation):
    """The route takes the id as text only to name it in an error."""

    def __post_init__(self) -> None:
        self.parameters = [Parameter("id", "path", Schema(type=OpenAPIType.INTEGER), required=True)]


def _schema(known: dict[str, Any]) -> Schema:
    return Schema(
        type=OpenAPIType(known["type"]),
        enum=known.get("enum"),
        pattern=known.get("pattern"),
        items=_schema(known["items"]) if "items" in known else None,
        default=known.get("default") or None,
        minimum=known.get("minimum"),
        maximum=known.get("maximum"),
        max_length=known.get("maxLength"),
        max_items=known.get("maxItems"),
    )


def openapi_config(security_schemes: dict[str, SecurityScheme]) -> OpenAPIConfig:
    page = SwaggerRenderPlugin(
        js_url=f"{_ASSETS}/swagger-ui-bundle.js",
        css_url=f"{_ASSETS}/swagger-ui.css",
        standalone_preset_js_url=f"{_ASSETS}/swagger-ui-standalone-preset.js",
        favicon="<link rel='icon' href='data:,'>",
    )
    return OpenAPIConfig(
        title="tazzz",
        version=version("tazzz"),
        description="Used cars from Korea, China, Germany and Russia, as finished Russian cards.",
        render_plugins=[page],
        components=Components(security_schemes={**security_schemes, **OPERATOR_SCHEMES}),
    )


def page_assets(middleware: Sequence[Middleware] = ()) -> Router:
    folder = distribution("swagger-ui-py").locate_file("swagger_ui/static")
    return create_static_files_router(_ASSETS, directories=[str(folder)], middleware=middleware)
