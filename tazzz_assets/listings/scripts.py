"""Checks of a text's script. No visitor may see Chinese, Korean, Japanese or private-use characters."""

import re

_PRIVATE_USE = "\ue000-\uf8ff\U000f0000-\U0010ffff"
_EAST_ASIAN = (
    "\u1100-\u11ff"  # Hangul jamo
    "\u2e80-\u9fff"  # Radicals, CJK punctuation, kana, compatibility jamo, ideographs
    "\ua960-\ua97f\uac00-\ud7ff"  # Hangul
    "\uf900-\ufaff\ufe30-\ufe4f"  # Compatibility ideographs and punctuation
    "\uff00-\uffef"  # Full-width and half-width forms
    "\U0001aff0-\U0001b2ff\U0001f200-\U0001f2ff"  # Rare kana, enclosed ideographs
    "\U00020000-\U0003ffff"  # Rare ideographs
)

PRIVATE_USE = re.compile(f"[{_PRIVATE_USE}]")
FOREIGN = re.compile(f"[{_EAST_ASIAN}{_PRIVATE_USE}]+")
# Russian adverts name engines and options in Latin letters, at length.
MIN_CYRILLIC_SHARE = 0.2
_CYRILLIC = re.compile("[а-яё]+", re.IGNORECASE)
_LETTERS = re.compile(r"[^\W\d_]+")
_OTHER_CP1251_BYTES = bytes(
    byte for byte in range(256) if not _CYRILLIC.match(bytes([byte]).decode("cp1251", "ignore"))
)


def is_russian(text: str) -> bool:
    if not _CYRILLIC.search(text):
        return False
    # A lower bound that is quick to count, and settles nearly every text.
    at_least = len(text.encode("cp1251", "ignore").translate(None, _OTHER_CP1251_BYTES))
    if 2 * at_least > len(text):
        return True
    cyrillic, foreign, letters = (
        sum(map(len, each.findall(text))) for each in (_CYRILLIC, FOREIGN, _LETTERS)
    )
    return cyrillic > foreign and cyrillic >= MIN_CYRILLIC_SHARE * letters


def has_foreign(text: str) -> bool:
    return not text.isascii() and FOREIGN.search(text) is not None
