"""What a KB Chachacha detail page says about a car's past and condition."""

from collections.abc import Mapping

from selectolax.lexbor import LexborHTMLParser

from tazzz_assets.listings.model import AccidentRecord, Finding, InspectionReport
from tazzz_assets.platforms.kbchachacha.markup import figure, text_at, texts_at

_NONE = "없음"
_NO_CLAIMS, _HAS_CLAIMS = "사고없음", "사고있음"
_LEGAL_ITEMS = ("전손이력", "침수이력", "용도이력", "압류", "저당", "세금미납")
_REPAIRS = {"판금/용접": "판금/용접 부위", "교환": "교환 부위"}


def owners_count(history: Mapping[str, str]) -> int | None:
    changes = _count(history.get("소유자변경"))
    return None if changes is None else changes + 1


def accident_record(verdict: str | None, history: Mapping[str, str]) -> AccidentRecord | None:
    """None for a car with claims: the page does not count them, and the zeros alone would look clean."""
    if verdict != _NO_CLAIMS:
        return None
    was_hired = False if history.get("용도이력") == _NONE else None
    return AccidentRecord(
        damage_count=0,
        total_loss_count=_count(history.get("전손이력")),
        flood_count=_count(history.get("침수이력")),
        was_rental=was_hired,
        was_commercial=was_hired,
        was_government=was_hired,
    )


def legal_checks(verdict: str | None, facts: Mapping[str, str]) -> InspectionReport | None:
    """The page's yes-or-no lines on insurance claims, write-offs and liens."""
    results = {item: facts[item] for item in _LEGAL_ITEMS if item in facts}
    if verdict in (_NO_CLAIMS, _HAS_CLAIMS):
        results = {"보험사고정보": verdict.removeprefix("사고")} | results
    findings = [Finding("차량이력", item, result, result != _NONE) for item, result in results.items()]
    return InspectionReport(findings=findings) if findings else None


def diagnosis(page: LexborHTMLParser) -> InspectionReport | None:
    """KB's verdict and its counts of repairs.

    The list of panels is ignored: it says "sound" throughout, even beside a count of two
    replacements, until the page's script fills it in.
    """
    counts = {}
    for line in texts_at(page, ".repair-history-num span"):
        item = _REPAIRS.get(line.partition(" ")[0])
        if item and (count := _count(line)) is not None:
            counts[item] = count
    if not counts:
        return None
    is_accident_free = text_at(page, ".car-dia .txt span") == "무사고 차량"
    return InspectionReport(
        has_accident=False if is_accident_free else None,
        has_minor_repair=any(counts.values()) if is_accident_free else None,
        findings=[
            Finding("차체", item, str(count) if count else _NONE, count > 0) for item, count in counts.items()
        ],
    )


def _count(label: str | None) -> int | None:
    return 0 if label == _NONE else figure(label, "count in the car's history", limit=1000)
