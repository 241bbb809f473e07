"""The OpenAPI document, which Litestar derives from the handlers, and its page, which needs no internet."""

from importlib.metadata import distribution, version
from types import UnionType

from litestar import Router
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import SwaggerRenderPlugin
from litestar.openapi.spec import Components, Schema
from litestar.params import HeaderParameter, QueryParameter
from litestar.plugins import OpenAPISchemaPlugin
from litestar.static_files import create_static_files_router
from litestar.typing import FieldDefinition

from api.auth import SECURITY_SCHEMES
from api.parameters import field_schema
from tazzz_assets.catalog.parameters import json_schema

_ASSETS = "/schema-assets"
_DESCRIPTION = """Used cars from Korea, China, Germany and Russia, as finished Russian cards.

In a query, a blank value counts as absent, and a list may be repeated or separated with commas.
An unknown parameter is refused, unless its name starts with `_`."""


class ExactSchemas(OpenAPISchemaPlugin):
    """Has msgspec describe bodies and parameters. Litestar's own reading loses the bounds inside unions."""

    def is_plugin_supported_field(self, field_definition: FieldDefinition) -> bool:
        # Litestar cannot name a plain `str | None` for a plugin, so it describes that itself.
        if isinstance(field_definition.annotation, UnionType):
            return False
        is_parameter = isinstance(field_definition.kwarg_definition, QueryParameter | HeaderParameter)
        return is_parameter or field_definition.name == "data"

    def to_openapi_schema(self, field_definition: FieldDefinition, schema_creator: object) -> Schema:
        is_body = field_definition.name == "data"
        schema = json_schema(field_definition.annotation) if is_body else field_schema(field_definition)
        names = Schema.field_aliases()
        return Schema(**{names.get(key, key): each for key, each in schema.items()})


def openapi_config() -> OpenAPIConfig:
    page = SwaggerRenderPlugin(
        js_url=f"{_ASSETS}/swagger-ui-bundle.js",
        css_url=f"{_ASSETS}/swagger-ui.css",
        standalone_preset_js_url=f"{_ASSETS}/swagger-ui-standalone-preset.js",
        favicon="<link rel='icon' href='data:,'>",
    )
    return OpenAPIConfig(
        title="tazzz",
        version=version("tazzz"),
        description=_DESCRIPTION,
        render_plugins=[page],
        components=Components(security_schemes=SECURITY_SCHEMES),
    )


def swagger_assets() -> Router:
    folder = distribution("swagger-ui-py").locate_file("swagger_ui/static")
    return create_static_files_router(_ASSETS, directories=[str(folder)])
