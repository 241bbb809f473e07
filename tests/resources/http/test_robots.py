"""The matching rules of RFC 9309, most of them with its own examples."""

import httpx
import pytest

from resources.http.robots import MAX_PARSED_BYTES, fetch_rules, is_allowed, robots_url

ALL = "User-agent: *\n"


def allows(text, path):
    return is_allowed(fetch_rules(text.encode), httpx.URL(f"https://site.invalid{path}"))


@pytest.mark.parametrize(
    ("text", "allowed", "barred"),
    [
        (ALL + "Disallow: /a\nUser-agent: TAZZZ\nDisallow: /b", "/a", "/b"),
        (
            ALL + "Disallow: /a\nUser-agent: taz\nUser-agent: z\nUser-agent: tazzzbot\nDisallow: /b",
            "/b",
            "/a",
        ),
        (ALL + "Disallow: /a\nUser-agent: tazzz/1.0\nDisallow: /b", "/a", "/b"),
        (
            "User-agent: tazzz\nDisallow: /a\n" + ALL + "Disallow: /b\nUser-agent: tazzz\nDisallow: /c",
            "/b",
            "/c",
        ),
        ("User-agent: tazzz\n\nUser-agent: other\nDisallow: /a", "/b", "/a"),
        ("User-agent: tazzz\nSitemap: /map\nUser-agent: other\nDisallow: /a", "/b", "/a"),
        ("User-agent: tazzz\nCrawl-delay: 5\nUser-agent: other\nDisallow: /a", "/b", "/a"),
        ("Disallow: /a\n" + ALL + "Disallow:\nDisallow: /b # why", "/a", "/b"),
        (ALL + "Allow: /page/\nDisallow: /page/barred.gif", "/page/1", "/page/barred.gif"),
        (ALL + "Disallow: /\nAllow: /publications/", "/publications/1", "/1"),
        (ALL + "Disallow: /a\nAllow: /a\nDisallow: /b", "/a", "/b"),
        (ALL + "Disallow: /\nAllow: /a/index.html", "/a/index.html", "/a/"),
        (ALL + "Disallow: *.gif$", "/a.gif?size=1", "/a/b.gif"),
        (ALL + "Disallow: /this/*/exactly", "/this/exactly", "/this/a/b/exactly/1"),
        (ALL + "Disallow: /foo/bar?baz=quz", "/foo/bar", "/foo/bar?baz=quz"),
        (ALL + "Disallow: /*?", "/a", "/a?b"),
        (ALL + "Disallow: /a", "/A", "/a"),
        (ALL + "Disallow: /foo/bar/ツ", "/foo/bar/", "/foo/bar/%E3%83%84"),
        (ALL + "Disallow: /foo/bar/%e3%83%84", "/foo/bar/", "/foo/bar/ツ"),
        (ALL + "Disallow: /foo/bar/%62%61%7A", "/foo/bar/", "/foo/bar/baz"),
        (ALL + "Disallow: /foo/bar/baz", "/foo/bar/", "/foo/bar/%62%61%7A"),
        (ALL + "Disallow: /a/b", "/a%2Fb", "/a/b"),
        (ALL + "Disallow: /file-with-a-%2A.html", "/file-with-a-b.html", "/file-with-a-*.html"),
        (ALL + "Disallow: /foo-%24", "/foo-", "/foo-$"),
        (ALL + "Disallow: /", "/robots.txt", "/robots"),
        ("\ufeffuser-agent : *\rDISALLOW : /a\r\nnonsense\0\n", "/b", "/a"),
        (ALL + "Disallow: /" + "*a" * 100 + "*b$", "/" + "a" * 1000, "/" + "a" * 1000 + "b"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_rule_bars_what_the_standard_says(text, allowed, barred):
    assert (allows(text, allowed), allows(text, barred)) == (True, False)


def test_an_empty_group_of_our_own_allows_everything():
    assert allows(ALL + "Disallow: /\nUser-agent: tazzz", "/a")


def test_a_long_file_is_cut_at_a_whole_line():
    head, cut = ALL + "Disallow: /a\n", "\nDisallow: /"
    text = head + "#" * (MAX_PARSED_BYTES - len(head) - len(cut)) + cut + "b"
    assert (allows(text, "/a"), allows(text, "/c")) == (False, True)


def test_the_file_is_at_the_root_of_the_same_scheme_host_and_port():
    url = httpx.URL("https://ann:s3cr3t@site.invalid:8443/a?b#c")
    assert str(robots_url(url)) == "https://site.invalid:8443/robots.txt"
