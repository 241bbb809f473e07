"""OpenAPI's parameters for a list that takes only some of those of GET /cars."""

from litestar.openapi.spec import Parameter, Reference

from api.cards import DELIVERY_CITY
from api.openapi import PageOperation


def page_parameters(*names: str) -> list[Parameter | Reference]:
    of_page = PageOperation().parameters or ()
    return [each for each in of_page if isinstance(each, Parameter) and each.name in names]


def list_parameters(*names: str) -> list[Parameter | Reference]:
    return [*page_parameters(*names), DELIVERY_CITY]
