"""The eight hottest statements, built by the functions that the API calls."""

import msgspec
from msgspec import Struct

from resources.database import Connection
from resources.errors import OperatorError
from resources.queries import load_queries
from resources.settings import Settings
from resources.settings.rollout import Surface
from tazzz_assets.cards.query import PageQuery, Sort
from tazzz_assets.cards.reading import CardRead, Form
from tazzz_assets.cards.selection import Selection, Statement, filter_conditions, next_cursor, select_page
from tazzz_assets.market.neighbours import BUDGET_SHARE, select_analogs, select_similar
from tazzz_assets.visitors.selections import select_car_for

QUERIES = load_queries(__file__)


class Values(Struct, frozen=True):
    """Saved with the plans, so that a later run asks the same questions."""

    make: str
    words: str
    car_id: int
    price_rub: int
    cursor: str | None


def choose_values(conn: Connection) -> Values:
    sample = conn.execute(QUERIES["sample"]).fetchone()
    if sample is None:
        raise OperatorError("There is no active car with a make, so no plan would mean anything.")
    make, model, car_id, price_rub = sample
    middle = conn.execute(QUERIES["middle_of_list"]).fetchone()
    return Values(make, model, car_id, price_rub, next_cursor(PageQuery(), middle))


def hottest_statements(values: Values, settings: Settings) -> dict[str, Statement]:
    def cards(selection: Selection, surface: Surface = Surface.LIST) -> Statement:
        form = Form.FULL if surface is Surface.FULL else Form.FEED
        return CardRead(selection, form, settings.projection_mode(surface)).statement()

    first_page = PageQuery()
    budget = PageQuery(
        make=(values.make,),
        price_rub_min=round(values.price_rub * (1 - BUDGET_SHARE)),
        price_rub_max=round(values.price_rub * (1 + BUDGET_SHARE)),
    )
    where, parameters = filter_conditions(budget)
    return {
        "newest_page": cards(select_page(first_page)),
        "deep_page": cards(select_page(PageQuery(cursor=values.cursor))),
        "make_and_budget_page": cards(select_page(msgspec.structs.replace(budget, sort=Sort.PRICE_ASC))),
        "make_and_budget_count": Statement(QUERIES["count"].as_string().format(where=where), parameters),
        "text_search": cards(select_page(PageQuery(q=values.words))),
        "full_card": cards(select_car_for(None, values.car_id), Surface.FULL),
        "similar_cars": cards(select_similar(values.car_id, first_page.limit), Surface.PERSONAL),
        "analogs": cards(select_analogs(values.car_id, first_page.limit), Surface.PERSONAL),
    }
