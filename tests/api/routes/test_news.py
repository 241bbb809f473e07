from datetime import UTC, datetime

from tazzz_assets.news.reading import NewsPosition, select_page
from tests.fixtures.database import scans
from tests.fixtures.news import add_post, add_source, drain


def test_pages_hold_each_classified_post_once_newest_first(api, db, database_url):
    source = add_source(db)
    dates = ["2024-03-01Z", "2024-01-01Z", "2024-01-01Z", "2024-01-01Z", None, "2999-01-01Z"]
    ids = [add_post(db, source, "<b>Linux</b>", published_at=date) for date in dates]
    game = add_post(db, source, "Игры", published_at="2024-02-01 03:00+03", url="https://blog.example/1")
    drain(database_url)
    add_post(db, source, "Linux, still queued")

    seen, cursor = [], ""
    while cursor is not None:
        page = api.get("/news", params={"direction": "tech", "limit": 2, "cursor": cursor}).json()
        seen.append([item["id"] for item in page["items"]])
        cursor = page["next_cursor"]
    assert seen == [[ids[5], ids[4]], [ids[0], ids[3]], [ids[2], ids[1]]]
    assert len(api.get("/news").json()["items"]) == 7
    assert api.get("/news?direction=sport").json() == {"items": [], "next_cursor": None}
    assert api.get("/news?direction=Games").json()["items"] == [
        {
            "id": game,
            "source": "blog",
            "source_name": "Blog",
            "url": "https://blog.example/1",
            "title": "Игры",
            "summary": "Игры",
            "direction": "games",
            "relevance": 0.75,
            "interest": 0.25,
            "method": "keywords",
            "published_at": "2024-02-01T00:00:00Z",
        }
    ]


def test_wrong_parameters_are_named_and_the_reply_is_described(api):
    for name, text in [
        ("limit", "101"),
        ("cursor", "é"),
        ("cursor", "WzEsMl0"),
        ("direction", "a'b"),
        ("x", "1"),
    ]:
        reply = api.get("/news", params={name: text})
        assert (reply.status_code, reply.json()["parameter"]) == (400, name)
    schemas = api.get("/schema/openapi.json").json()["components"]["schemas"]
    assert schemas["NewsPost"]["properties"]["relevance"]["maximum"] == 1


def test_a_deep_page_of_a_rare_direction_reads_only_itself(db):
    db.execute(
        "INSERT INTO posts (source_id, identity, method, direction, published_at)"
        " SELECT %s, n, 'keywords', CASE WHEN n %% 10 = 0 THEN 'auto' ELSE 'tech' END,"
        " timestamptz '2020-01-01' + n * interval '1 hour' FROM generate_series(1, 8000) AS n",
        [add_source(db)],
    )
    db.execute("ANALYZE posts")
    for direction in ("auto", None):
        statement, parameters = select_page(direction, NewsPosition(datetime(2020, 6, 1, tzinfo=UTC), 1), 20)
        assert max(rows for _, _, rows in scans(db, (statement.as_string(db), parameters))) <= 21
