import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tazzz_assets.listings.scripts import has_foreign, romanise


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("长安CS75重庆", "Changan CS75 Chongqing"),  # 长 and 重 are read by their word.
        ("안산 2호", "Ansan 2 Ho"),
        ("トヨタ", "Toyota"),
        ("ＧＴ（绿）", "GT(Lu)"),
        ("1\ue4210 км", "10 км"),
        ("Ёлка № 5, Škoda  白", "Ёлка № 5, Škoda  Bai"),
    ],
)
def test_only_foreign_runs_change(text, expected):
    assert romanise(text) == expected


@given(st.text(st.characters(min_codepoint=0x1100) | st.sampled_from("a я"), max_size=30))
def test_no_foreign_character_survives(text):
    assert not has_foreign(romanise(text))


def test_importing_does_not_load_the_pinyin_dictionaries():
    code = "import sys, tazzz_assets.listings.scripts; print('pypinyin' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
