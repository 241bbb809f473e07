"""Guessing the encoding of a text that is not Unicode and does not say what it is."""

import re

from charset_normalizer import from_bytes

_SIGNS = "[\u00a0№«»—–€£³“”’…]"
_RUSSIAN = re.compile(
    rf"(?<![^\W\d_])(?:[А-ЯЁ]*+[а-яё]*+(?<=[А-яЁё]{{2}})|[а-яё](?=[. ]))(?![^\W\d_])|{_SIGNS}"
)
_WESTERN = re.compile(rf"(?<=[A-Za-z])[À-ÿŠšŽž]|[À-ÿŠšŽž](?=[A-Za-z])|{_SIGNS}")
# What text looks like when it is decoded rightly. Of equals, the first wins.
_SINGLE_BYTE = {"cp1251": _RUSSIAN, "cp1252": _WESTERN} | dict.fromkeys(
    ("koi8_r", "cp866", "mac_cyrillic"), _RUSSIAN
)
_MIN_PLAUSIBLE_SHARE = 0.7


def guess_legacy_encoding(sample: bytes) -> str:
    """Statistical detectors mistake a few short Russian cells, so those are tried by their spelling first.

    The sample has at least one byte beyond ASCII.
    """
    high_count = sum(byte > 127 for byte in sample)

    def plausible_share(encoding: str) -> float:
        found = _SINGLE_BYTE[encoding].findall(sample.decode(encoding, errors="replace"))
        return sum(map(len, found)) / high_count

    best = max(_SINGLE_BYTE, key=plausible_share)
    if plausible_share(best) < _MIN_PLAUSIBLE_SHARE:
        east_asian = from_bytes(sample, cp_isolation=["gb18030", "cp949"]).best()
        if east_asian:
            return east_asian.encoding
    return best
