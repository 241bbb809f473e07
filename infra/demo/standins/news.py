"""Stand-ins for news sources: three feeds, their articles and a Telegram channel, all growing with time."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from email.utils import format_datetime
from functools import partial

import msgspec

from infra.demo.standins.news_stories import TOPICS, Story, newest_number, story
from infra.demo.standins.sites import NOT_FOUND, Request, Response, Route, Site, html_page

Clock = Callable[[], datetime]
FEED_LENGTH = 12
PAGE_IDS = 20
CHANNEL = "demo_digest"
ALBUM_EVERY = 7  # The id after an album's is used up by it.


def news_sites(clock: Clock = partial(datetime.now, UTC)) -> dict[str, Site]:  # noqa: B008
    """By prefix."""
    feeds = {"/cars.xml": ("cars", _rss), "/tech.atom": ("tech", _atom), "/games.json": ("games", _json_feed)}
    routes = [Route(path, partial(_feed, clock, *kind)) for path, kind in feeds.items()]
    routes.append(Route(rf"/(?P<topic>{'|'.join(TOPICS)})/(?P<number>\d{{1,9}})", partial(_article, clock)))
    channel = [
        Route(f"/s/{CHANNEL}", partial(_channel, clock)),
        Route(rf"/{CHANNEL}/(?P<number>\d{{1,9}})", partial(_article, clock)),
    ]
    return {"news": Site(routes), "telegram": Site(channel)}


def _feed(
    clock: Clock, topic: str, render: Callable[[Sequence[Story], str], Response], request: Request
) -> Response:
    newest = newest_number(clock())
    headers = {"etag": f'"{topic}-{newest}"'}
    if request.headers.get("if-none-match") == headers["etag"]:
        return Response(status=304, headers=headers)
    stories = [story(topic, newest - age) for age in range(FEED_LENGTH)]
    return render(stories, f"{request.base_url}/{topic}")._replace(headers=headers)


def _rss(stories: Sequence[Story], articles_url: str) -> Response:
    items = "".join(
        f'<item><guid isPermaLink="false">{each.number}</guid><title>{each.title}</title>'
        f"<link>{articles_url}/{each.number}</link><description>{each.paragraphs[0]}</description>"
        f"<pubDate>{format_datetime(each.published_at)}</pubDate></item>"
        for each in stories
    )
    feed = f'<rss version="2.0"><channel><title>Демо: автоновости</title>{items}</channel></rss>'
    declared = f'<?xml version="1.0" encoding="windows-1251"?>{feed}'
    return Response(declared.encode("cp1251"), "application/rss+xml")


def _atom(stories: Sequence[Story], articles_url: str) -> Response:
    entries = "".join(
        f"<entry><id>urn:demo:{each.number}</id><title>{each.title}</title>"
        f'<link href="{articles_url}/{each.number}"/><summary>{each.paragraphs[0]}</summary>'
        f"<updated>{each.published_at.isoformat()}</updated></entry>"
        for each in stories
    )
    feed = f'<feed xmlns="http://www.w3.org/2005/Atom"><title>Demo: technology</title>{entries}</feed>'
    return Response(feed.encode(), "application/atom+xml")


def _json_feed(stories: Sequence[Story], articles_url: str) -> Response:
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
    return Response(msgspec.json.encode(feed), "application/feed+json")


def _article(clock: Clock, request: Request) -> Response:
    number = int(request.path_values["number"] or 0)
    if number > newest_number(clock()):
        return NOT_FOUND
    topic = request.path_values.get("topic")
    told = story(topic, number) if topic else _channel_story(number)
    text = "".join(f"<p>{paragraph}</p>" for paragraph in told.paragraphs)
    return html_page(told.title, f"<nav>Demo</nav><article><h1>{told.title}</h1>{text}</article>")


def _channel(clock: Clock, request: Request) -> Response:
    end = newest_number(clock()) + 1
    end = min(int(request.values.get("before", end)), end)
    ids = [each for each in range(max(end - PAGE_IDS, 1), end) if each % ALBUM_EVERY != 1]
    more = f'<a class="tme_messages_more" data-before="{ids[0]}"></a>' if end > PAGE_IDS + 1 else ""
    posts = "".join(_channel_post(_channel_story(each), request.base_url) for each in ids)
    title = '<meta property="og:title" content="Демо: обо всём">'
    return html_page(CHANNEL, f'{title}<section class="tgme_channel_history">{more}{posts}</section>')


def _channel_story(number: int) -> Story:
    # Far from the feeds' numbers, so that the channel does not repeat them.
    told = story(list(TOPICS)[number % len(TOPICS)], number + 10**6)
    return told._replace(number=number, published_at=story("city", number).published_at)


def _channel_post(told: Story, base_url: str) -> str:
    return (
        f'<div class="tgme_widget_message" data-post="{CHANNEL}/{told.number}">'
        f'<div class="js-message_text"><b>{told.title}</b><br>{"<br>".join(told.paragraphs[:2])}</div>'
        f'<a class="tgme_widget_message_date" href="{base_url}/{CHANNEL}/{told.number}">'
        f'<time datetime="{told.published_at.isoformat()}"></time></a></div>'
    )
