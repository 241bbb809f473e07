"""The flags and the search words of a new car, which saving gives so that SQL need not unpack the car.

The triggers `derive_flags` and `gather_search_words` cover every other write. A test holds the two equal.
"""

import re

from tazzz_assets.listings.model import Car, InspectionReport

_GRAVE_RESULTS = frozenset(("not roadworthy", "damaged", "битый", "침수", "화재"))
_GRAVE_ITEMS = frozenset(("전손이력", "침수이력", "압류", "Розыск", "Ограничения"))
_MAX_SEARCHED_CHARS = 400
_WORD = re.compile(r"(?:[0-9A-Za-zА-яЁёÄäÖöÜüÉéËëŠš]+|(?<=[0-9])\.(?=[0-9]))+")
_ACCENT = re.compile("[ёäöüéëš]")
_UNACCENTED = dict(zip("ёäöüéëš", "еaouees", strict=True))


def has_photos(car: Car) -> bool:
    return any(url.startswith(("https://", "http://")) for url in car.photos or ())


def has_accidents(car: Car) -> bool | None:
    """Tells whether any report knows of an accident or a flood. None is for a car that none vouches for."""
    is_vouched_for = False
    if record := car.accident_record:
        counts = record.damage_count, record.caused_damage_count, record.total_loss_count, record.flood_count
        if _any_counted(*counts):
            return True
        is_vouched_for = record.damage_count == 0 and not record.has_insurance_gaps
    for report in filter(None, (car.inspection, car.diagnosis)):
        if report.has_accident or report.has_flood_damage:
            return True
        is_vouched_for |= report.has_accident is False
    return False if is_vouched_for else None


def is_unsound(car: Car) -> bool | None:
    """Returns True for a written-off, flooded or seized car, and else None."""
    record = car.accident_record
    is_lost = record is not None and _any_counted(record.total_loss_count, record.flood_count)
    return is_lost or _is_grave(car.inspection) or _is_grave(car.diagnosis) or None


def _any_counted(*counts: int | None) -> bool:
    return max(filter(None, counts), default=0) > 0


def _is_grave(report: InspectionReport | None) -> bool:
    if report is None:
        return False
    defects = [finding for finding in report.findings if finding.is_defect]
    return report.has_flood_damage or any(
        each.result in _GRAVE_RESULTS or each.item in _GRAVE_ITEMS for each in defects
    )


def searched_words(car: Car) -> str:
    """Returns the car's folded words between spaces, which Postgres reads as a `tsvector`."""
    model = car.model or ""
    texts = (
        car.make or "",
        model,
        model.replace("-", "").replace(" ", "").replace(".", ""),
        "" if car.year is None else str(car.year),
        car.city_ru or "",
        car.city or "",
        (car.color or "") if car.color_ru is None else car.color_ru,
        (car.generation or "") if car.generation_ru is None else car.generation_ru,
        (car.trim or "") if car.trim_ru is None else car.trim_ru,
    )
    return folded_words(" ".join(texts)[:_MAX_SEARCHED_CHARS])


def folded_words(text: str) -> str:
    """Returns the text's words between spaces, folded and split as the SQL function search_words_v1 does."""
    words = " ".join(_WORD.findall(text)).lower()
    return _ACCENT.sub(lambda letter: _UNACCENTED[letter[0]], words)
