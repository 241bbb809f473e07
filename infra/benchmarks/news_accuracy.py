"""How often the default keywords name a sample feed's own topic, from the entries' titles and text alone."""

from collections import Counter, defaultdict
from pathlib import Path
from urllib.parse import urlsplit

import httpx

from infra.benchmarks.workload import Figures
from resources.errors import UsageError
from tazzz_assets.news.classifying.rules import DEFAULT_RULES_FILE, OTHER, load_rules
from tazzz_assets.news.collecting.feeds import read_feed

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
        for entry in read_feed((folder / name).read_bytes(), httpx.URL("http://localhost/")).entries:
            section = (urlsplit(entry.url or "").hostname or "").partition(".")[0]
            label = topic or (section if section in rules.directions else OTHER)
            match = rules.dictionary.match(entry.title, entry.text)
            found = match.direction if match else OTHER
            tallies[language].update(
                ["posts", "right" if found == label else "wrong" if match else "undecided"]
            )
    return {
        f"{language}_{what}": tally[what]
        for language, tally in tallies.items()
        for what in ("posts", "right", "wrong", "undecided")
    }
