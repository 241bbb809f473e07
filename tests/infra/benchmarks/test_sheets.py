import json
import re

import pytest

from infra.benchmarks import sheets
from infra.benchmarks.sheets import RowMaker


def test_two_rows_of_one_trim_share_neither_signatures_nor_key_order():
    maker = RowMaker(sheets.generate_series()[:1])
    one, other = maker.texts(1), maker.texts(1 + maker.trims)
    cells, other_cells = (json.loads(texts[0])["info"] for texts in (one, other))
    assert (cells.keys() == other_cells.keys(), list(cells) == list(other_cells)) == (True, False)
    signed, copied, other_signed = (
        re.findall(rb"x-signature=[^\\]+", text) for text in (one[1], one[3], other[1])
    )
    assert (signed == copied, len(signed) > 100, set(signed) & set(other_signed)) == (True, True, set())
    assert one[1] != one[3]


@pytest.mark.slow
def test_the_benchmark_runs_the_real_diet_and_says_that_its_sheets_are_generated(tazzz, monkeypatch):
    monkeypatch.setattr(sheets, "SHARED_LINES", 50)
    monkeypatch.setattr(sheets.training, "MAX_ROWS", 12)
    outcome = tazzz("bench", "configs", "--rows", 10, "--json")
    figures = outcome.json["configs"]
    assert (outcome.status, figures["rows"], figures["is_full_size"]) == (0, 10, False)
    assert figures["sheets"].startswith("generated")
    assert figures["diet_memory_mb"] > 0 < figures["sheet_p95_ms"]
