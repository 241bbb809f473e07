from datetime import UTC, datetime

import pytest

from tazzz_assets.news.collecting.entries import FeedEntry, Fingerprint, KnownPosts, identities_of, new_posts

STORY = (
    "The plant in Kaluga will resume work in spring, its owner said on Friday. Two lines are being rebuilt "
    "for a compact crossover, and 900 workers have been called back from leave to learn the new equipment."
)
OTHER_STORY = (
    "The ministry has proposed a higher recycling fee for imported cars. Dealers said that prices will rise "
    "in autumn, and buyers are hurrying to clear customs before the rule takes effect in the whole country."
)
RATES = "The central bank has set the official rate of the dollar at {} rubles, by the results of trading."


def entry(title, text="", day=None):
    return FeedEntry(
        "1", "https://site.invalid/latest", title, text, day and datetime(2020, 6, day, tzinfo=UTC)
    )


def is_new(stored, listed):
    return bool(new_posts([listed], KnownPosts({identities_of(stored)[0]: Fingerprint.of(stored)}, {})))


@pytest.mark.parametrize(
    ("stored", "listed"),
    [
        (entry("Plant reopens", STORY, 1), entry("Fee rises", OTHER_STORY, 2)),
        (entry("Plant reopens", STORY, 1), entry("Fee rises", OTHER_STORY, 1)),
        (entry("Plant reopens", STORY), entry("Fee rises", OTHER_STORY)),
        (entry("Plant reopens"), entry("Fee rises")),
        (entry("Story of the day", STORY, 1), entry("Story of the day", OTHER_STORY, 2)),
        (entry("Story of the day", STORY), entry("Story of the day", OTHER_STORY)),
        (entry("Rates", RATES.format(80), 1), entry("Rates", RATES.format(81), 2)),
        (entry("Episode 1", "Listen on our site.", 1), entry("Episode 2", "Listen on our site.", 2)),
        (entry("Post 1", "The text of post 1"), entry("Post 2", "The text of post 2")),
        (
            entry("Our morning briefing for Monday", "All that you need to know on Monday", 1),
            entry("Our morning briefing for Tuesday", "All that you need to know on Tuesday", 2),
        ),
    ],
)
def test_a_new_post_under_an_old_guid_and_link_is_kept(stored, listed):
    assert is_new(stored, listed)


@pytest.mark.parametrize(
    "listed",
    [
        entry("Plant reopens", STORY, 2),
        entry("Plant reopens", STORY),
        entry("Plant reopens", "", 2),
        entry("Plant reopens", STORY.replace("Friday", "Thursday"), 2),
        entry("Plant reopens", STORY.replace("900", "950"), 1),
        entry("Plant reopens", STORY.replace("900", "950")),
        entry("Plant reopens", OTHER_STORY, 1),
        entry("Plant reopens (updated)", f"{STORY} Update at 12:30: the union agrees.", 2),
        entry("Kaluga is back", STORY, 2),
        entry("Kaluga is back", STORY.replace("spring", "April"), 1),
    ],
)
def test_an_edit_under_the_same_guid_and_link_is_no_new_post(listed):
    assert not is_new(entry("Plant reopens", STORY, 1), listed)


def test_a_stored_fingerprint_keeps_its_meaning():
    stored = bytes.fromhex(
        "94ce742f108193cee89e6e2691ce6a6fec859093cea918a6df91ceb6362d8891ce1ad5be0dd6ff5ed44500"
    )
    assert Fingerprint.decode(stored) == Fingerprint.of(entry("Завод", "Цех 2", 1))
