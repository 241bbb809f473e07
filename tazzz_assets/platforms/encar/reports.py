"""Parsers of Encar's reports on a car: the statutory inspection, the insurers' record and its own check."""

import re
from collections.abc import Iterable, Iterator
from datetime import date
from typing import Any

from tazzz_assets.listings.codes import ClaimKind, RecordKind
from tazzz_assets.listings.errors import BadListing
from tazzz_assets.listings.model import AccidentRecord, Finding, InspectionReport, InsuranceClaim, Listing
from tazzz_assets.listings.values import text
from tazzz_assets.platforms.encar import schema
from tazzz_assets.platforms.encar.parsing import full_vin, photo_urls

_GENERAL, _OUTER_PANELS, _FRAME = "종합상태", "외부패널", "프레임"
_SOUND_RESULTS = frozenset({"양호", "적정", "없음", "정상", "이행"})
_FRAME_RANKS = frozenset({"RANK_A", "RANK_B", "RANK_C"})

# The words of the statutory form, so that both reports name a panel alike.
_DIAGNOSED_PANELS = {
    "HOOD": "후드",
    "FRONT_FENDER_LEFT": "프론트 휀더(좌)",
    "FRONT_FENDER_RIGHT": "프론트 휀더(우)",
    "FRONT_DOOR_LEFT": "프론트 도어(좌)",
    "FRONT_DOOR_RIGHT": "프론트 도어(우)",
    "BACK_DOOR_LEFT": "리어 도어(좌)",
    "BACK_DOOR_RIGHT": "리어 도어(우)",
    "TRUNK_LID": "트렁크 리드",
}
_FRAME_IS_SOUND = re.compile("'(?:무사고|외부패널 단순교환)")

# Inspectors also type serial numbers and stray letters into that field.
_ENGINE_CODE = re.compile("(?=.*[0-9])[A-Z0-9]{3,8}")

_CLAIM_KINDS = {1: ClaimKind.OWN_INSURER, 2: ClaimKind.OTHER_INSURER, 3: ClaimKind.CAUSED}

# Encar's ids have eight digits. Shorter and longer runs are page numbers and time stamps.
_CAR_ID_IN_NAME = re.compile("(?<![0-9])[1-9][0-9]{7}(?![0-9])")


def parse_inspection(record: Any) -> Listing:
    inspection = schema.convert_record(record, schema.Inspection)
    # A report that was uploaded as scans has no form.
    form = inspection.master.detail or schema.InspectionForm()
    report = InspectionReport(
        inspected_on=_day(form.issue_date),
        mileage_km=form.mileage or None,
        has_accident=inspection.master.accident,
        has_minor_repair=inspection.master.simple_repair,
        has_flood_damage=form.waterlog,
        findings=[
            *_general_findings(form),
            *_panel_findings(inspection.outers or []),
            *_unit_findings(inspection.inners or []),
        ],
        photos=photo_urls(image.path for image in inspection.images or []),
        comment=text(form.comments),
    )
    return Listing(
        platform="encar",
        kind=RecordKind.INSPECTION,
        source_id=str(inspection.vehicle_id),
        inspection=report,
        vin=full_vin(form.vin),
        engine_code=_engine_code(form.motor_type),
    )


def parse_accident_record(record: Any, file_name: str) -> Listing:
    history = schema.convert_record(record, schema.InsuranceHistory)
    floods = [n for n in (history.flood_total_loss_cnt, history.flood_part_loss_cnt) if n is not None]
    accident_record = AccidentRecord(
        currency="KRW",
        damage_count=history.my_accident_cnt,
        # A cost of 0 beside a claim means that it is not settled yet.
        damage_amount=history.my_accident_cost or None,
        caused_damage_count=history.other_accident_cnt,
        caused_damage_amount=history.other_accident_cost or None,
        total_loss_count=history.total_loss_cnt,
        flood_count=sum(floods) if floods else None,
        theft_count=history.robber_cnt,
        was_rental=_ever(history.loan),
        was_commercial=_ever(history.business),
        was_government=_ever(history.government),
        has_insurance_gaps=bool(history.not_join_date1) if "notJoinDate1" in record else None,
        owner_change_dates=sorted(filter(None, map(_day, history.owner_changes or []))),
        claims=sorted(map(_claim, history.accidents or []), key=lambda claim: claim.occurred_on or date.max),
    )
    return Listing(
        platform="encar",
        kind=RecordKind.ACCIDENT_RECORD,
        source_id=str(history.vehicle_id or _car_id_in_name(file_name)),
        accident_record=accident_record,
        owners_count=None if history.owner_change_cnt is None else history.owner_change_cnt + 1,
    )


def parse_diagnosis(record: Any) -> Listing:
    diagnosis = schema.convert_record(record, schema.Diagnosis)
    findings, comments = [], []
    for item in diagnosis.items:
        if not (result := text(item.result)):
            continue
        if item.name.endswith("COMMENT"):
            comments.append(result)
        elif item.name in _DIAGNOSED_PANELS:
            findings.append(_finding(_OUTER_PANELS, _DIAGNOSED_PANELS[item.name], result))
        else:
            findings.append(_finding(None, item.name.replace("_", " ").capitalize(), result))
    comment = "\n".join(comments)
    report = InspectionReport(
        inspected_on=_day(diagnosis.diagnosis_date),
        # The verdict on the frame is given only in the checker's set phrase.
        has_accident=False if _FRAME_IS_SOUND.search(comment) else None,
        # Only replacement is checked, so a clean list does not rule out other repairs.
        has_minor_repair=any(finding.is_defect and finding.section for finding in findings) or None,
        findings=findings,
        comment=comment or None,
    )
    return Listing(
        platform="encar", kind=RecordKind.DIAGNOSIS, source_id=str(diagnosis.vehicle_id), diagnosis=report
    )


def _engine_code(motor_type: str | None) -> str | None:
    code = (motor_type or "").strip().upper()
    return code if _ENGINE_CODE.fullmatch(code) else None


def _finding(section: str | None, item: str, result: str) -> Finding:
    return Finding(section, item, result, is_defect=result not in _SOUND_RESULTS)


def _titles(terms: Iterable[schema.Term | None] | None) -> list[str]:
    return [title for term in terms or [] if term and (title := text(term.title))]


def _general_findings(form: schema.InspectionForm) -> Iterator[Finding]:
    results = {
        "계기상태": _titles([form.board_state_type]),
        "차대번호 표기": _titles([form.car_state_type]),
        "튜닝": ["있음"] if form.tuning else [],
        "특별이력": _titles(form.serious_types),
        "용도변경": _titles(form.usage_change_types),
        "리콜": _titles(form.recall_full_fill_types),
    }
    return (_finding(_GENERAL, item, result) for item, titles in results.items() for result in titles)


def _panel_findings(panels: list[schema.Panel]) -> Iterator[Finding]:
    for panel in panels:
        section = _OUTER_PANELS if _FRAME_RANKS.isdisjoint(panel.attributes or []) else _FRAME
        if name := text(panel.type.title):
            yield from (_finding(section, name, result) for result in _titles(panel.status_types))


def _unit_findings(units: list[schema.InspectionCheck]) -> Iterator[Finding]:
    """Yields the form's checks, which have at most three levels: a unit, a group and a check."""
    for unit in units:
        for group in unit.children or []:
            for path in [[group], *([group, check] for check in group.children or [])]:
                item = ": ".join(_titles(step.type for step in path))
                if item and (results := _titles([path[-1].status_type])):
                    yield _finding(text(unit.type.title), item, results[0])


def _claim(accident: schema.Accident) -> InsuranceClaim:
    return InsuranceClaim(
        occurred_on=_day(accident.date),
        kind=_CLAIM_KINDS.get(accident.type or 0),
        payout_amount=accident.insurance_benefit or None,
        parts_amount=accident.part_cost or None,
        labour_amount=accident.labor_cost or None,
        paint_amount=accident.painting_cost or None,
    )


def _car_id_in_name(file_name: str) -> str:
    # A run that reads as a date is when the file was saved.
    ids: set[str] = {run for run in _CAR_ID_IN_NAME.findall(file_name) if not (run < "21" and _day(run))}
    if len(ids) != 1:
        raise BadListing(
            "an Encar insurance record does not name its car: "
            "name the file after the car's vehicleId, as in 42316046.json"
        )
    return ids.pop()


def _day(value: str | None) -> date | None:
    """Reads `20260609`, `2026-06-09` and `2026-06-09T13:09:37`."""
    try:
        return date.fromisoformat((value or "").strip()[:10])
    except ValueError:
        return None


def _ever(period_count: int | None) -> bool | None:
    return None if period_count is None else period_count > 0
