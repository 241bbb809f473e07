"""How often the default keywords name a sample feed's own topic, from the entries' titles and text alone."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser

from infra.benchmarks.workload import Figures
from resources.errors import UsageError
from tazzz_assets.news.processing.rules import DEFAULT_RULES_FILE, OTHER, load_rules

# Language and topic. Where there is no topic, the first part of an entry's host tells it.
SAMPLE_FEEDS = {
    "onliner_ru.xml": ("russian", None),
    "verge.atom": ("english", "tech"),
    "macworld.xml": ("english", "tech"),
    "starcraft.atom": ("english", "games"),
    "rockpapershotgun.xml": ("english", "games"),
    "golem_latin1.xml": ("german", "tech"),
    "heise.rdf": ("german", "tech"),
}


def news_accuracy(folder: Path) -> Figures:
    """Undecided is right for a post of no direction; for any other it is a question for the model."""
    rules = load_rules(DEFAULT_RULES_FILE)
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for name, (language, topic) in SAMPLE_FEEDS.items():
        if not (folder / name).is_file():
            raise UsageError(f"The folder {folder} lacks the sample feed {name}.")
        for link, title, text in _entries(folder / name):
            section = (urlsplit(link).hostname or "").partition(".")[0]
            label = topic or (section if section in rules.directions else OTHER)
            match = rules.dictionary.match(title, text)
            found = match.direction if match else OTHER
            tallies[language].update(
                ["posts", "right" if found == label else "wrong" if match else "undecided"]
            )
    return {
        f"{language}_{what}": tally[what]
        for language, tally in tallies.items()
        for what in ("posts", "right", "wrong", "undecided")
    }


def _entries(path: Path) -> Iterator[tuple[str, str, str]]:
    import feedparser  # type: ignore[import-untyped]

    for entry in feedparser.parse(BytesIO(path.read_bytes())).entries:
        markup = entry.content[0].value if entry.get("content") else entry.get("summary", "")
        yield entry.get("link", ""), entry.get("title", ""), LexborHTMLParser(markup).text(separator=" ")
