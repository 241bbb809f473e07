"""Latin letters for Chinese, Korean and Japanese text that has no translation."""

import re
import unicodedata
from functools import cache
from importlib import import_module
from types import ModuleType

from anyascii import anyascii

from tazzz_assets.listings.scripts import FOREIGN, PRIVATE_USE, has_foreign

_HAN = re.compile("[\u3400-\u4dbf\u4e00-\u9fff]+")
# A longer run is a sentence, not a name. Cutting it also keeps pypinyin's phrase search linear.
_WORD = re.compile(r"[^\W\x00-\x7f]{1,12}")


def romanise(text: str) -> str:
    """Turns each foreign run into a capitalised Latin word, and leaves all other text as it is."""
    if not has_foreign(text):
        return text
    return FOREIGN.sub(_romanise_run, PRIVATE_USE.sub("", text))


def _romanise_run(run: re.Match[str]) -> str:
    plain = unicodedata.normalize("NFKC", run.group())
    before = run.string[run.start() - 1 : run.start()]
    after = run.string[run.end() : run.end() + 1]
    # The neighbours take part only to decide where a word needs a space.
    padded = anyascii(before)[-1:].ljust(1) + plain + anyascii(after)[:1].ljust(1)
    return anyascii(_WORD.sub(_spaced_word, padded))[1:-1]


def _spaced_word(word: re.Match[str]) -> str:
    pinyin = _HAN.sub(lambda han: "".join(_pypinyin().lazy_pinyin(han.group(), v_to_u=True)), word.group())
    left = " " if word.string[word.start() - 1].isalnum() else ""
    after = word.string[word.end()]
    right = " " if after.isascii() and after.isalnum() else ""
    return left + anyascii(pinyin).capitalize() + right


@cache
def _pypinyin() -> ModuleType:
    # Its dictionaries are slow to load and large, and most API workers never meet Chinese text.
    return import_module("pypinyin")
