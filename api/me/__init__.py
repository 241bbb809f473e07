"""A visitor's own data. Another visitor's id answers as a missing one does."""

from litestar.types import ControllerRouterHandler

from api.me.listings import ListingsController
from api.me.marks import FavoritesController, HistoryController

HANDLERS: list[ControllerRouterHandler] = [FavoritesController, HistoryController, ListingsController]
