"""Eight statements of the busiest routes, built by the functions that the API calls."""

from msgspec import Struct

from resources.cursors import encode_cursor
from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.errors import OperatorError
from resources.settings import Settings
from resources.settings.rollout import Surface
from tazzz_assets.audience.market.rankings import Feed, select_ranked_live, select_similar
from tazzz_assets.audience.visitors.selections import select_car_for
from tazzz_assets.cards.read.reading import CardRead, Form
from tazzz_assets.cards.read.selection import Selection, Statement
from tazzz_assets.catalog import pages
from tazzz_assets.catalog.changes import read_version
from tazzz_assets.catalog.follower import request_check
from tazzz_assets.catalog.picking import BUDGET_SHARE, anchor_statement
from tazzz_assets.catalog.query import CarFilter, PageQuery, page_of
from tazzz_assets.catalog.sorts import Position, Sort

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
    middle = Position(Sort.NEWEST, *conn.execute(QUERIES["middle_of_list"]).fetchall()[0])
    return Values(make, model, car_id, price_rub, encode_cursor(middle))


def hottest_statements(conn: Connection, values: Values, settings: Settings) -> dict[str, Statement]:
    def card_read(selection: Selection, surface: Surface) -> CardRead:
        form = Form.FULL if surface is Surface.FULL else Form.FEED
        return CardRead(selection, form, settings.projection_mode(surface))

    def cards(selection: Selection, surface: Surface) -> Statement:
        return card_read(selection, surface).statement()

    def picked_page(query: PageQuery) -> Statement:
        """A scan finds the ids that the API takes from its index."""
        car_ids = [car_id for (car_id,) in conn.execute(*pages.scan_ids_statement(query))]
        read = card_read(pages.select_by_ids(car_ids), Surface.LIST)
        return pages.with_extra(read, request_check(read_version(conn)))

    first_page, words = PageQuery(), PageQuery(q=values.words)
    budget = CarFilter(
        make=(values.make,),
        price_rub_min=round(values.price_rub * (1 - BUDGET_SHARE)),
        price_rub_max=round(values.price_rub * (1 + BUDGET_SHARE)),
    )
    return {
        "newest_page": picked_page(first_page),
        "deep_page": picked_page(PageQuery(cursor=values.cursor)),
        "make_and_budget_page": picked_page(page_of(budget, sort=Sort.PRICE_ASC)),
        "page_during_reload": pages.scan_statement(
            card_read(pages.select_by_scan(words), Surface.LIST), words
        ),
        "showcase": cards(select_ranked_live(Feed.SHOWCASE, first_page.limit), Surface.SNAPSHOTS),
        "full_card": cards(select_car_for(None, values.car_id), Surface.FULL),
        "similar_cars": cards(select_similar(values.car_id, first_page.limit), Surface.PERSONAL),
        "analogs": anchor_statement(values.car_id),
    }
