"""The operator's news page."""

from litestar.types import ControllerRouterHandler

HANDLERS: list[ControllerRouterHandler] = []
