import json
from datetime import UTC, datetime

import httpx
import pytest

from tazzz_assets.news.collecting.entries import KnownPosts, UnreadableReply, new_posts
from tazzz_assets.news.collecting.feeds import read_feed
from tazzz_assets.news.collecting.parsing import parse_date, text_of_html
from tazzz_assets.news.collecting.telegram import read_page
from tests.fixtures.news import rss

BASE = httpx.URL("http://user:secret@feeds.invalid/news/feed")
# Entries, those with a date, those that are only a summary, and words of the first.
SAMPLES = {
    "onliner_ru.xml": (30, 30, 30, "вакцину «Спутник»"),
    "newsru_cp1251.xml": (30, 30, 30, "В Турции"),
    "aif_koi8r.xml": (17, 0, 17, "новогоднюю ночь"),
    "yandex_mojibake.xml": (15, 15, 15, 'России, "оранжевый"'),
    "verge.atom": (10, 10, 10, "isn’t new"),
    "starcraft.atom": (11, 11, 0, "\nGeneral\n"),
    "rockpapershotgun.xml": (1, 1, 1, "Sunday Papers"),
    "golem_latin1.xml": (40, 40, 40, "wünschen"),
    "macworld.xml": (30, 30, 30, "yesterday’s"),
    "scripting.xml": (50, 50, 47, "🍏"),
    "orf.rdf": (50, 50, 50, "„Walk of Fame“"),
    "heise.rdf": (60, 0, 60, "Vorsichtsmaßnahmen"),
    "uol_dates.xml": (15, 15, 15, "simulações"),
    "daringfireball.json": (48, 48, 0, "America’s"),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_feed_is_read_whole(shared_data, name):
    entries = read_feed((shared_data / "news/feeds" / name).read_bytes(), BASE).entries
    count, dated, summaries, words = SAMPLES[name]
    assert len(entries) == len(new_posts(entries, KnownPosts({}, {}))) == count
    assert sum(each.published_at is not None for each in entries) == dated
    assert sum(each.is_summary_only for each in entries) == summaries
    assert words in f"{entries[0].title} {entries[0].text}"
    for each in entries:
        assert each.url.startswith("http")
        assert not any(junk in each.title + each.text for junk in ("Ð", "â€", "\ufffd", "</", "&amp;"))


@pytest.mark.parametrize("encoding", ["cp1251", "utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("declaration", ["", '\n<?xml version="1.0" encoding="utf-8"?>'])
def test_an_undeclared_or_misdeclared_encoding_is_recognised(encoding, declaration):
    data = (declaration + rss("Цены на бензин").decode()).encode(encoding)
    assert read_feed(data, BASE).entries[0].title == "Цены на бензин"


@pytest.mark.parametrize(
    ("title", "encoding"),
    [
        ("ЦЕНЫ НА БЕНЗИН РАСТУТ", "cp1251"),
        ("Größe ändern «é»", "cp1252"),
        ("二手车市场价格下降，销量增长", "gbk"),
    ],
)
def test_capitals_and_other_languages_need_no_declaration_either(title, encoding):
    assert read_feed(rss(title).decode().encode(encoding), BASE).entries[0].title == title


@pytest.mark.parametrize("encoding", ["koi8-r", "cp866"])
def test_other_cyrillic_encodings_are_read_when_declared(encoding):
    data = (f'<?xml version="1.0" encoding="{encoding}"?>' + rss("Цены на бензин").decode()).encode(encoding)
    assert read_feed(data, BASE).entries[0].title == "Цены на бензин"


def test_the_header_names_an_encoding_that_the_feed_does_not():
    data = rss("中古车").decode().encode("gbk")
    assert read_feed(data, BASE, "text/xml; charset=GB2312").entries[0].title == "中古车"


def test_a_character_cut_in_half_costs_only_itself():
    data = rss("Цены на бензин", "Цены").replace("Цены</title>".encode(), b"\xd0</title>")
    assert read_feed(data, BASE).entries[0].title == "Цены на бензин"


def test_what_postgres_cannot_store_is_removed():
    assert read_feed(rss("a\0b&#0;&#xD83D;&#xDE00;&#xD800;&#99999999999; & c"), BASE).entries[0].title == (
        "ab😀 & c"
    )
    feed = json.dumps({"items": [{"id": "\ud800", "title": "a\0b\ud800", "content_html": "c\0\udc00"}, 7]})
    (entry,) = read_feed(feed.encode(), BASE).entries
    assert (entry.title, entry.text, len(new_posts([entry], KnownPosts({}, {})))) == ("ab", "c", 1)


def test_html_becomes_a_line_a_paragraph():
    markup = "<p>One\n<b>two</b>&hellip;<br>1 < 2</p><script>x()</script><!-- y --><table><tr><td>a<td>b"
    assert text_of_html(markup) == "One two…\n1 < 2\na b"
    assert text_of_html("<div>" * 5_000 + "deep" + "<p>" * 5_001 + "too many") == "deep"


@pytest.mark.parametrize(
    ("item", "url"),
    [
        ({"link": "../a?b=1&amp;c=2"}, "http://feeds.invalid/a?b=1&c=2"),
        ({"guid": "https://site.invalid/1"}, "https://site.invalid/1"),
        ({"guid": "123"}, None),
        ({"link": "javascript:alert(1)"}, None),
        ({"link": "ftp://site.invalid/1"}, None),
        ({"link": "http://[broken"}, None),
    ],
)
def test_only_web_links_are_kept_and_without_the_sources_password(item, url):
    (entry,) = read_feed(rss({"title": "x", **item}), BASE).entries
    assert (entry.url, entry.is_summary_only) == (url, url is not None)


def test_entities_are_not_expanded_and_a_reply_is_no_file_name(tmp_path):
    own_file = tmp_path / "feed.xml"
    own_file.write_bytes(rss("private"))
    prolog = f'<!DOCTYPE rss [\n<!ENTITY a "private">\n<!ENTITY b SYSTEM "{own_file.as_uri()}">\n]>'
    assert "private" not in read_feed(prolog.encode() + rss("&a; &b;"), BASE).entries[0].title
    with pytest.raises(UnreadableReply):
        read_feed(bytes(own_file), BASE)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (rss("a", "b")[:-40], "breaks off"),
        (b'{"items": [', "not valid JSON"),
        (b'{"error": 1}', "not a JSON Feed"),
        (b"<opml></opml>", "OPML"),
        (b"<html><body>Checking your browser", "not an RSS"),
        (b'<link rel="alternate" type="application/rss+xml" href="/rss">', "as http://feeds.invalid/rss"),
    ],
)
def test_what_is_no_feed_is_an_error(data, cause):
    with pytest.raises(UnreadableReply, match=cause):
        read_feed(data, BASE)


@pytest.mark.parametrize(
    "text",
    [
        "05 Sep 2018 19:42:00 +0300",
        "2018-09-05T16:42:00Z",
        "Qua, 05 Set 2018 13:42:00 -0300",
        "Ср, 05 сен 2018 19:42:00 +0300",
        "Wed, 05 Sep 2018 19:42:00 MSK",
        "05.09.2018 16:42",
    ],
)
def test_odd_dates(text):
    assert parse_date(text) == datetime(2018, 9, 5, 16, 42, tzinfo=UTC)


@pytest.mark.parametrize("text", ["", "soon", "1970-01-01T00:00:00Z", "0001-01-01T00:00:00+03:00", None, 5])
def test_a_date_that_says_nothing_is_none(text):
    assert parse_date(text) is None


@pytest.fixture
def page(shared_data):
    return lambda name: read_page((shared_data / f"news/telegram/{name}.html").read_bytes(), BASE)


def test_a_channels_page(page):
    english, russian = page("walterbloomberg"), page("ducks_poker_ru")
    assert (english.title, len(english.entries), english.older_before) == ("Walter Bloomberg", 20, 22878)
    assert english.entries[0].url == "https://t.me/WalterBloomberg/22878"
    assert (len(russian.entries), russian.newest_id, russian.older_before) == (14, 303, 284)
    assert [each.guid for each in russian.entries if not each.text] == ["295", "296", "300"]
    assert russian.entries[1].title == "Привет👋"


def test_the_kinds_of_post(page):
    posts = {int(each.guid): each for each in page("tchantest_post_kinds").entries}
    assert len(posts) == 24
    assert not {1, 2, 3, 92} & set(posts)
    assert posts[14].text == "Multiple pics"
    assert posts[20].text == "Reply to a video (not recorded in telegram)"
    assert posts[62].text == "Bigger\ntext\nmessage\nnumber\n34"
    assert posts[11].title == "Let's do a quick poll quizz mode"
    assert posts[18].published_at == datetime(2023, 2, 24, 7, 36, 49, tzinfo=UTC)
    assert not any("open Telegram" in each.text or each.is_summary_only for each in posts.values())


def test_the_landing_page_is_not_an_empty_channel(page):
    with pytest.raises(UnreadableReply, match="no public preview"):
        page("landing_page")
