from types import SimpleNamespace

import psutil
import pytest

from infra.benchmarks.memory import PRODUCTION_MEMORY_MB, held_to_production
from resources.files.disk import MB


def machine(monkeypatch, available_mb, swap_mb=0):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=available_mb * MB))
    monkeypatch.setattr(psutil, "swap_memory", lambda: SimpleNamespace(total=swap_mb * MB))


def test_what_exceeds_productions_memory_is_really_taken_and_then_given_back(monkeypatch):
    def resident_mb():
        return psutil.Process().memory_info().rss // MB

    machine(monkeypatch, 8000)
    with held_to_production(PRODUCTION_MEMORY_MB + 200) as obstacle:
        held_mb = resident_mb()
    assert obstacle is None
    assert held_mb - resident_mb() > 150


@pytest.mark.parametrize(
    ("available_mb", "swap_mb", "cause"), [(8000, 1, "swap"), (300, 0, "other programs")]
)
def test_a_machine_that_cannot_spare_it_says_why(monkeypatch, available_mb, swap_mb, cause):
    machine(monkeypatch, available_mb, swap_mb)
    with held_to_production(PRODUCTION_MEMORY_MB + 200) as obstacle:
        assert cause in obstacle
