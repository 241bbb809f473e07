"""The operator's news page."""

from litestar.types import ControllerRouterHandler

from api.crawlers.controller import CrawlersController

HANDLERS: list[ControllerRouterHandler] = [CrawlersController]
