"""Spec sheets."""

from litestar.types import ControllerRouterHandler

HANDLERS: list[ControllerRouterHandler] = []
