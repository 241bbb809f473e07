"""Stand-ins for news sources: three feeds, their articles and a Telegram channel, all growing with time.

The stories are invented, in Russian and English, and each follows from its number alone.
"""

import random
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from functools import partial
from typing import NamedTuple

import msgspec

from infra.demo.standins.sites import NOT_FOUND, Route, SiteRequest, SiteResponse, StandInSite, html_page

FIRST_STORY_AT = datetime(2024, 1, 1, tzinfo=UTC)
STORY_INTERVAL = timedelta(minutes=2)

Clock = Callable[[], datetime]
FEED_LENGTH = 12
PAGE_IDS = 20
CHANNEL = "demo_digest"
ALBUM_EVERY = 7  # The id after an album's is used up by it.


class Topic(NamedTuple):
    subjects: tuple[str, ...]
    events: tuple[str, ...]  # Each has a place for the subject and for a number.
    details: tuple[str, ...]


class Story(NamedTuple):
    number: int
    published_at: datetime
    title: str
    paragraphs: list[str]


TOPICS = {
    "cars": Topic(
        ("Кроссовер «Таймыр»", "Седан «Ладога»", "Электромобиль «Искра-Е»", "Пикап «Онега»"),
        (
            "{} подешевел у дилеров на {} тысяч рублей",
            "{} получил новый двигатель и {} опций на выбор",
            "{} разошёлся тиражом {} тысяч автомобилей",
        ),
        (
            "Первые автомобили появятся в салонах весной, а заказы начнут принимать уже на следующей неделе.",
            "Подвеску перенастроили для плохих дорог, и клиренс вырос на полтора сантиметра.",
            "На вторичном рынке машины с пробегом до ста тысяч километров продаются за три недели.",
            "Коробка передач осталась прежней, но расход топлива в городе снизился почти на литр.",
            "Гарантия на кузов составит семь лет, если проходить обслуживание у официального дилера.",
        ),
    ),
    "tech": Topic(
        ("The Heron laptop", "The Quill smartphone", "The Basalt server", "The Wren router"),
        (
            "{} gains Linux support after {} kernel patches",
            "{} gets a processor that is {} percent faster",
            "{} has {} security flaws fixed in new firmware",
        ),
        (
            "The update is open source, and packages for the larger distributions should follow within days.",
            "Developers say that most of the gain comes from a rewritten driver, not from the chip itself.",
            "Early testers measured lower power draw at idle and no change in memory use under load.",
            "Older hardware will receive the same software next quarter, without the new encryption engine.",
            "The maker has promised five years of updates and has published the schematics of the board.",
        ),
    ),
    "games": Topic(
        ("Lantern Keep", "Salt and Sails", "Moth Kingdom", "Orbit Farmers"),
        (
            "{} adds {} quests in a free game expansion",
            "{} comes to consoles with {} multiplayer maps",
            "{} tops the Steam chart with {} thousand players",
        ),
        (
            "The studio says that saved games carry over and that the campaign can be played in co-op.",
            "Players who found the final boss too hard can now choose from three levels of difficulty.",
            "A speedrunner finished the new chapter in nineteen minutes on the evening of its release.",
            "The patch notes run to eleven pages, most of them about the balance of ranged weapons.",
            "A demo of the sequel is planned for the autumn, first on PC and later on handhelds.",
        ),
    ),
    "city": Topic(
        ("В Заречном районе", "На Липовой набережной", "У старого вокзала", "В Северном парке"),
        ("{} высадят {} клёнов", "{} откроется ярмарка на {} прилавков", "{} поставят {} новых скамеек"),
        (
            "Работы начнутся после праздников и, как обещают в управе, закончатся до первых холодов.",
            "Место выбрали сами жители: за него отдали больше половины голосов на весеннем собрании.",
            "По выходным там будет выступать духовой оркестр, а для детей устроят мастерскую.",
            "Если погода не подведёт, на открытие ждут гостей из соседних городов и посёлков.",
            "Библиотека по соседству обещает продлить часы работы и вынести книги на улицу.",
        ),
    ),
}


def newest_number(now: datetime) -> int:
    return (now - FIRST_STORY_AT) // STORY_INTERVAL


def story(topic: str, number: int) -> Story:
    chance, parts = random.Random(f"{topic} {number}"), TOPICS[topic]
    title = chance.choice(parts.events).format(chance.choice(parts.subjects), 5 * chance.randint(2, 18))
    return Story(number, FIRST_STORY_AT + number * STORY_INTERVAL, title, chance.sample(parts.details, 4))


def news_sites(clock: Clock = partial(datetime.now, UTC)) -> dict[str, StandInSite]:  # noqa: B008
    """Returns the news sites by prefix."""
    feeds = {"/cars.xml": ("cars", _rss), "/tech.atom": ("tech", _atom), "/games.json": ("games", _json_feed)}
    routes = [Route(path, partial(_feed, clock, *kind)) for path, kind in feeds.items()]
    routes.append(Route(rf"/(?P<topic>{'|'.join(TOPICS)})/(?P<number>\d{{1,9}})", partial(_article, clock)))
    channel = [
        Route(f"/s/{CHANNEL}", partial(_channel, clock)),
        Route(rf"/{CHANNEL}/(?P<number>\d{{1,9}})", partial(_article, clock)),
    ]
    return {"news": StandInSite(routes), "telegram": StandInSite(channel)}


def _feed(
    clock: Clock, topic: str, render: Callable[[Sequence[Story], str], SiteResponse], request: SiteRequest
) -> SiteResponse:
    newest = newest_number(clock())
    headers = {"etag": f'"{topic}-{newest}"'}
    if request.headers.get("if-none-match") == headers["etag"]:
        return SiteResponse(status=304, headers=headers)
    stories = [story(topic, newest - age) for age in range(FEED_LENGTH)]
    return render(stories, f"{request.base_url}/{topic}")._replace(headers=headers)


def _rss(stories: Sequence[Story], articles_url: str) -> SiteResponse:
    items = "".join(
        f'<item><guid isPermaLink="false">{each.number}</guid><title>{each.title}</title>'
        f"<link>{articles_url}/{each.number}</link><description>{each.paragraphs[0]}</description>"
        f"<pubDate>{format_datetime(each.published_at)}</pubDate></item>"
        for each in stories
    )
    feed = f'<rss version="2.0"><channel><title>Демо: автоновости</title>{items}</channel></rss>'
    declared = f'<?xml version="1.0" encoding="windows-1251"?>{feed}'
    return SiteResponse(declared.encode("cp1251"), "application/rss+xml")


def _atom(stories: Sequence[Story], articles_url: str) -> SiteResponse:
    entries = "".join(
        f"<entry><id>urn:demo:{each.number}</id><title>{each.title}</title>"
        f'<link href="{articles_url}/{each.number}"/><summary>{each.paragraphs[0]}</summary>'
        f"<updated>{each.published_at.isoformat()}</updated></entry>"
        for each in stories
    )
    feed = f'<feed xmlns="http://www.w3.org/2005/Atom"><title>Demo: technology</title>{entries}</feed>'
    return SiteResponse(feed.encode(), "application/atom+xml")


def _json_feed(stories: Sequence[Story], articles_url: str) -> SiteResponse:
    items = [
        {
            "id": str(each.number),
            "url": f"{articles_url}/{each.number}",
            "title": each.title,
            "content_text": "\n".join(each.paragraphs),
            "date_published": each.published_at,
        }
        for each in stories
    ]
    feed = {"version": "https://jsonfeed.org/version/1.1", "title": "Demo: games", "items": items}
    return SiteResponse(msgspec.json.encode(feed), "application/feed+json")


def _article(clock: Clock, request: SiteRequest) -> SiteResponse:
    number = int(request.path_values["number"] or 0)
    if number > newest_number(clock()):
        return NOT_FOUND
    topic = request.path_values.get("topic")
    item = story(topic, number) if topic else _channel_story(number)
    text = "".join(f"<p>{paragraph}</p>" for paragraph in item.paragraphs)
    return html_page(item.title, f"<nav>Demo</nav><article><h1>{item.title}</h1>{text}</article>")


def _channel(clock: Clock, request: SiteRequest) -> SiteResponse:
    end = newest_number(clock()) + 1
    end = min(int(request.values.get("before", end)), end)
    ids = [each for each in range(max(end - PAGE_IDS, 1), end) if each % ALBUM_EVERY != 1]
    more = f'<a class="tme_messages_more" data-before="{ids[0]}"></a>' if end > PAGE_IDS + 1 else ""
    posts = "".join(_channel_post(_channel_story(each), request.base_url) for each in ids)
    title = '<meta property="og:title" content="Демо: обо всём">'
    return html_page(CHANNEL, f'{title}<section class="tgme_channel_history">{more}{posts}</section>')


def _channel_story(number: int) -> Story:
    # The number is far from the feeds', so that the channel does not repeat them.
    item = story(list(TOPICS)[number % len(TOPICS)], number + 10**6)
    return item._replace(number=number, published_at=story("city", number).published_at)


def _channel_post(item: Story, base_url: str) -> str:
    return (
        f'<div class="tgme_widget_message" data-post="{CHANNEL}/{item.number}">'
        f'<div class="js-message_text"><b>{item.title}</b><br>{"<br>".join(item.paragraphs[:2])}</div>'
        f'<a class="tgme_widget_message_date" href="{base_url}/{CHANNEL}/{item.number}">'
        f'<time datetime="{item.published_at.isoformat()}"></time></a></div>'
    )
