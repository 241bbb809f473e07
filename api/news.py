"""Classified posts."""

from litestar.types import ControllerRouterHandler

HANDLERS: list[ControllerRouterHandler] = []
