"""Deciding a post without a model.

Relevance is how surely the post belongs to its direction. Interest is how much the site's readers care about
that direction, times the post's own worth. Both run from 0 to 1.
"""

from urllib.parse import urlsplit

from tazzz_assets.news.processing.keywords import LEAD_WORDS
from tazzz_assets.news.processing.posts import Method, Post, Source, Verdict
from tazzz_assets.news.processing.rules import OTHER, Rules
from tazzz_assets.news.processing.summaries import extract_summary


def decide_by_rules(rules: Rules, post: Post) -> Verdict | None:
    if direction := _direction_of_source(rules, post.source):
        return _verdict(rules, post, direction, 1, "source-rule")
    if match := rules.dictionary.match(post.title, post.text):
        return _verdict(rules, post, match.direction, match.relevance, "keywords")
    return None


def leave_unclassified(rules: Rules, post: Post) -> Verdict:
    return _verdict(rules, post, OTHER, 0, "none")


def _direction_of_source(rules: Rules, source: Source) -> str | None:
    by_source = rules.direction_by_source
    hosts = (urlsplit(each).hostname or "" for each in (source.first_url, source.url) if each)
    names = (source.slug, *(host.removeprefix("www.") for host in hosts))
    return source.direction or next((by_source[name] for name in names if name in by_source), None)


def _verdict(rules: Rules, post: Post, direction: str, relevance: float, method: Method) -> Verdict:
    # Length is all that rules can tell of worth: a bare headline has half that of a full story.
    worth = 0.5 + 0.5 * min(len(post.text.split(maxsplit=LEAD_WORDS)) / LEAD_WORDS, 1)
    interest = round(rules.interest_in(direction) * worth, 2)
    summary = extract_summary(post.title, post.text)
    return Verdict(direction, round(float(relevance), 2), interest, summary, method)
