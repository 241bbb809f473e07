"""The one way a route gets cards."""

from typing import Any

from litestar import Request

from resources.settings.rollout import Surface
from tazzz_assets.cards.reading import CardRead, Cards, DamagedCard, Form
from tazzz_assets.cards.selection import Selection


async def read_cards(
    request: Request[Any, Any, Any], selection: Selection, surface: Surface, form: Form
) -> Cards:
    state = request.app.state
    read = CardRead(selection, form, state.settings.projection_mode(surface))
    try:
        cards = read.finish(await state.pool.fetch(*read.statement()))
    except DamagedCard:
        cards = read.finish(await state.pool.fetch(*read.statement(with_every_row=True)))
    state.read_recorder.add(surface, cards.tally)
    return cards
