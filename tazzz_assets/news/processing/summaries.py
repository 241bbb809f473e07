"""A summary without a model: news puts the gist in its opening sentences."""

import re

MAX_SUMMARY_CHARACTERS = 400
# Not after an initial or a short abbreviation, as in "А. Петров", "г. Минск" and "Mr. Smith".
_SENTENCE_END = re.compile(r"(?<!\b\w)(?<!\b(?:Mr|Ms|Dr|St|ул|им))[.!?…]+[\"»”)]?(?= [^a-zа-яё])")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def storable(text: str) -> str:
    return _UNSTORABLE.sub("", text)


def extract_summary(title: str, text: str) -> str:
    opening = text[: 10 * MAX_SUMMARY_CHARACTERS].strip()
    first_line, _, rest = opening.partition("\n")
    if rest and first_line.strip() == title.strip():
        opening = rest
    return shortened(opening) or shortened(title)


def shortened(text: str) -> str:
    """On one line, and cut after a sentence if that keeps a quarter of the room, else after a word."""
    line = " ".join(storable(text).split())
    if len(line) <= MAX_SUMMARY_CHARACTERS:
        return line
    end = max((each.end() for each in _SENTENCE_END.finditer(line, 0, MAX_SUMMARY_CHARACTERS + 2)), default=0)
    if end >= MAX_SUMMARY_CHARACTERS / 4:
        return line[:end]
    return line[: MAX_SUMMARY_CHARACTERS - 1].rsplit(" ", 1)[0].rstrip(",;:—-") + "…"
