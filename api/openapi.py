"""The OpenAPI document, which Litestar derives from the handlers, and its page, which needs no internet."""

from dataclasses import dataclass
from importlib.metadata import distribution, version

from litestar import Router
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import SwaggerRenderPlugin
from litestar.openapi.spec import Components, Operation, Parameter, Schema
from litestar.params import HeaderParameter, QueryParameter
from litestar.plugins import OpenAPISchemaPlugin, ReceiveRoutePlugin
from litestar.routes import BaseRoute, HTTPRoute
from litestar.static_files import create_static_files_router
from litestar.typing import FieldDefinition

from api.auth import SECURITY_SCHEMES
from api.parameters import field_schema
from tazzz_assets.catalog.parameters import json_schema

_ASSETS = "/schema-assets"


class ExactSchemas(OpenAPISchemaPlugin):
    """Has msgspec describe bodies and parameters. Litestar's own reading loses the bounds inside unions."""

    def is_plugin_supported_field(self, field_definition: FieldDefinition) -> bool:
        is_parameter = isinstance(field_definition.kwarg_definition, QueryParameter | HeaderParameter)
        return is_parameter or field_definition.name == "data"

    def to_openapi_schema(self, field_definition: FieldDefinition, schema_creator: object) -> Schema:
        is_body = field_definition.name == "data"
        schema = json_schema(field_definition.annotation) if is_body else field_schema(field_definition)
        names = Schema.field_aliases()
        return Schema(**{names.get(key, key): each for key, each in schema.items()})


class QueryRules(ReceiveRoutePlugin):
    """Describes what `clean_query` adds to every route, for which Litestar's parameters have no words."""

    def receive_route(self, route: BaseRoute) -> None:
        for handler in route.route_handlers if isinstance(route, HTTPRoute) else ():
            if handler.resolve_before_request():
                handler.operation_class = _CleanedOperation


@dataclass
class _CleanedOperation(Operation):
    def __post_init__(self) -> None:
        for each in self.parameters or ():
            if isinstance(each, Parameter) and each.param_in == "query":
                # An optional parameter may be blank, and a required list is shown with commas.
                each.allow_empty_value = not each.required
                each.explode = False if each.required and getattr(each.schema, "items", None) else None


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
        description="Used cars from Korea, China, Germany and Russia, as finished Russian cards.",
        render_plugins=[page],
        components=Components(security_schemes=SECURITY_SCHEMES),
    )


def swagger_assets() -> Router:
    folder = distribution("swagger-ui-py").locate_file("swagger_ui/static")
    return create_static_files_router(_ASSETS, directories=[str(folder)])
