import pytest

from infra.benchmarks.news_accuracy import news_accuracy
from resources.errors import UsageError


def test_every_entry_of_the_labelled_feeds_is_judged(shared_data):
    figures = news_accuracy(shared_data / "news" / "feeds")
    for language, posts in (("russian", 30), ("english", 52), ("german", 100)):
        judged = sum(figures[f"{language}_{what}"] for what in ("right", "wrong", "undecided"))
        assert figures[f"{language}_posts"] == judged == posts


def test_a_folder_without_the_samples_is_refused(tmp_path):
    with pytest.raises(UsageError, match="lacks the sample feed"):
        news_accuracy(tmp_path)
