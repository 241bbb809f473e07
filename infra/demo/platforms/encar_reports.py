"""Encar's generated reports on a car: the insurers' record, the statutory inspection and its own check."""

from itertools import groupby
from typing import Any

from msgspec.json import encode

from infra.demo.generator.markets import remark
from infra.demo.generator.randomness import CarRandom
from infra.demo.platforms.common import (
    FRAME_DAMAGE_KRW,
    accident_record,
    korean_fuel,
    korean_plate,
    switches,
    widgets,
)
from tazzz_assets.listings.codes import ClaimKind, Fuel, Gearbox, RecordKind
from tazzz_assets.listings.model import AccidentRecord, Finding, InspectionReport, Listing

_OUTER_PANELS, _FRAME, _GENERAL = "외부패널", "프레임", "종합상태"
_GOOD, _NONE, _ENOUGH, _NORMAL, _REPLACED = "양호", "없음", "적정", "정상", "교환"

_FAULTS = {_GOOD: "불량", _NONE: "미세누유", _ENOUGH: "부족"}
# Korea's statutory form: each unit's checks, with the sound result.
_ENGINE_CHECKS = {
    "자기진단": {"원동기": _GOOD, "변속기": _GOOD},
    "원동기": {
        "작동상태(공회전)": _GOOD,
        "오일누유: 실린더 커버(로커암 커버)": _NONE,
        "오일누유: 실린더 헤드 / 개스킷": _NONE,
        "오일누유: 실린더 블록 / 오일팬": _NONE,
        "오일 유량": _ENOUGH,
        "냉각수누수: 워터펌프": _NONE,
        "냉각수누수: 라디에이터": _NONE,
        "냉각수누수: 냉각수 수량": _ENOUGH,
    },
    "연료": {"연료누출(LP가스포함)": _NONE},
}
_AUTOMATIC_CHECKS = {
    "변속기": {"자동변속기(A/T): 오일누유": _NONE, "자동변속기(A/T): 작동상태(공회전)": _GOOD}
}
_MANUAL_CHECKS = {"변속기": {"수동변속기(M/T): 오일누유": _NONE, "수동변속기(M/T): 기어변속장치": _GOOD}}
_BATTERY_CHECKS = {"고전원전기장치": {"충전구 절연 상태": _GOOD, "구동축전지 격리 상태": _GOOD}}
_CHASSIS_CHECKS = {
    "동력전달": {"등속조인트": _GOOD, "디퍼렌셜 기어": _GOOD},
    "조향": {
        "동력조향 작동 오일 누유": _NONE,
        "작동상태: 스티어링 기어(MDPS포함)": _GOOD,
        "작동상태: 스티어링 조인트": _GOOD,
        "작동상태: 타이로드엔드 및 볼 조인트": _GOOD,
    },
    "제동": {"브레이크 마스터 실린더오일 누유": _NONE, "브레이크 오일 누유": _NONE, "배력장치 상태": _GOOD},
    "전기": dict.fromkeys(
        (
            "발전기 출력",
            "시동 모터",
            "와이퍼 모터 기능",
            "실내송풍 모터",
            "라디에이터 팬 모터",
            "윈도우 모터",
        ),
        _GOOD,
    ),
}
_PANELS = (
    "후드",
    "트렁크 리드",
    *(f"{panel}({side})" for panel in ("프론트 휀더", "프론트 도어", "리어 도어") for side in "좌우"),
)
_FRAME_PARTS = ("리어 패널", "프론트 패널", "트렁크 플로어", "인사이드 패널(좌)", "인사이드 패널(우)")
_PANEL_DAMAGE_KRW = 1_200_000

_CLAIM_TYPES = {ClaimKind.OWN_INSURER: "1", ClaimKind.OTHER_INSURER: "2", ClaimKind.CAUSED: "3"}
_PANEL_CODES = {"후드": "HOOD", "트렁크 리드": "TRUNK_LID"} | {
    f"{panel}({side})": f"{panel_code}_{side_code}"
    for panel, panel_code in (
        ("프론트 휀더", "FRONT_FENDER"),
        ("프론트 도어", "FRONT_DOOR"),
        ("리어 도어", "BACK_DOOR"),
    )
    for side, side_code in (("좌", "LEFT"), ("우", "RIGHT"))
}
_PANEL_RANKS = {_OUTER_PANELS: "RANK_ONE", _FRAME: "RANK_A"}
_VERDICTS = [
    {"code": "1", "title": _GOOD},
    {"code": "2", "title": "미세누유"},
    {"code": "10", "title": "불량"},
]
_REPAIR_NEEDS: list[dict[str, Any]] = [
    {
        "type": {"code": f"e{place:03}", "title": title},
        "exists": None,
        "statusTypes": [],
        "statusItemTypes": [],
    }
    for place, title in enumerate(
        ("외장", "내장", "광택", "룸 크리닝", "휠", "타이어", "유리", "보유상태"), 1
    )
]


def report_records(rng: CarRandom, shown: Listing, car: Listing, advert: int) -> list[Listing]:
    """Returns the reports on the true `car`, which Encar serves as records of their own."""
    attachments = []

    def attach(kind: RecordKind, raw: bytes) -> Listing:
        attachment = Listing(
            kind=kind,
            platform=car.platform,
            source_id=car.source_id,
            is_synthetic=True,
            country=car.country,
            raw=raw,
        )
        attachments.append(attachment)
        return attachment

    record = accident_record(rng, car)
    if rng.chance(0.82):
        insurers = attach(RecordKind.ACCIDENT_RECORD, _accident_payload(rng, car, record))
        insurers.accident_record, insurers.owners_count = record, car.owners_count
    if rng.chance(0.42):
        report = _statutory_inspection(rng, car, record)
        attach(RecordKind.INSPECTION, _inspection_payload(rng, car, report, advert)).inspection = report
        if not report.has_accident and rng.chance(0.2):
            diagnosis = _diagnosis(rng, report)
            attach(RecordKind.DIAGNOSIS, _diagnosis_payload(rng, diagnosis, advert)).diagnosis = diagnosis
    return attachments


def _statutory_inspection(rng: CarRandom, car: Listing, record: AccidentRecord) -> InspectionReport:
    """Returns an inspection whose repairs follow from what the insurers paid."""
    damage_krw = record.damage_amount or 0
    panels = rng.sample(_PANELS, min(damage_krw // _PANEL_DAMAGE_KRW, 4))
    has_accident = damage_krw > FRAME_DAMAGE_KRW
    findings = [Finding(_GENERAL, "계기상태", _GOOD), Finding(_GENERAL, "차대번호 표기", _GOOD)]
    if record.was_rental:
        findings.append(Finding(_GENERAL, "용도변경", "렌트", is_defect=True))
    findings += [Finding(_OUTER_PANELS, panel, _REPLACED, is_defect=True) for panel in panels]
    if has_accident:
        findings.append(Finding(_FRAME, rng.pick(_FRAME_PARTS), "판금/용접", is_defect=True))
    gearbox = _MANUAL_CHECKS if car.gearbox is Gearbox.MANUAL else _AUTOMATIC_CHECKS
    units = _BATTERY_CHECKS if car.fuel is Fuel.ELECTRIC else _ENGINE_CHECKS | gearbox
    fault_share = (car.mileage_km or 0) / 5_000_000
    for unit, checks in (units | _CHASSIS_CHECKS).items():
        for item, sound in checks.items():
            # Only oil seeps: a dealer mends the rest before the inspection.
            is_defect = "오일" in item and rng.chance(fault_share)
            findings.append(Finding(unit, item, _FAULTS[sound] if is_defect else sound, is_defect))
    return InspectionReport(
        inspected_on=rng.recent_day(),
        mileage_km=car.mileage_km,
        has_accident=has_accident,
        has_minor_repair=bool(panels),
        has_flood_damage=bool(record.flood_count),
        findings=findings,
        comment=remark(rng, "KR") if rng.chance(0.5) else None,
    )


def _diagnosis(rng: CarRandom, inspection: InspectionReport) -> InspectionReport:
    replaced = {finding.item for finding in inspection.findings if finding.section == _OUTER_PANELS}
    return InspectionReport(
        inspected_on=inspection.inspected_on,
        has_accident=False,
        has_minor_repair=bool(replaced) or None,
        findings=[
            Finding(_OUTER_PANELS, panel, _REPLACED if panel in replaced else _NORMAL, panel in replaced)
            for panel in _PANELS
        ],
        comment=f"진단 결과 '무사고' 차량입니다. {remark(rng, 'KR')} {remark(rng, 'KR')}",
    )


def _accident_payload(rng: CarRandom, car: Listing, record: AccidentRecord) -> bytes:
    reply = {
        "openData": True,
        "regDate": rng.recent_moment(),
        "carNo": korean_plate(rng),
        "maker": car.make_original,
        "model": car.model_original,
        "carShape": car.body_type,
        "fuel": korean_fuel(car),
        "displacement": str(car.displacement_cc or ""),
        "firstDate": f"{car.year}-{car.month:02}-01",
        "myAccidentCnt": record.damage_count,
        "myAccidentCost": record.damage_amount or 0,
        "otherAccidentCnt": record.caused_damage_count,
        "otherAccidentCost": record.caused_damage_amount or 0,
        "ownerChangeCnt": len(record.owner_change_dates),
        "ownerChanges": record.owner_change_dates,
        "robberCnt": record.theft_count,
        "totalLossCnt": record.total_loss_count,
        "floodTotalLossCnt": record.flood_count,
        "government": int(bool(record.was_government)),
        "business": int(bool(record.was_commercial)),
        "loan": int(bool(record.was_rental)),
        "carInfoChanges": [{"date": day, "carNo": korean_plate(rng)} for day in record.owner_change_dates],
        **dict.fromkeys(("robberDate", "totalLossDate", "floodDate", "floodPartLossCnt", "carNameCode")),
        **dict.fromkeys(f"notJoinDate{place}" for place in range(2, 6)),
        "notJoinDate1": f"{car.year}{car.month:02}~{car.year}12" if record.has_insurance_gaps else None,
        "accidents": [
            {
                "type": claim.kind and _CLAIM_TYPES[claim.kind],
                "date": claim.occurred_on,
                "insuranceBenefit": claim.payout_amount,
                "partCost": claim.parts_amount,
                "laborCost": claim.labour_amount,
                "paintingCost": claim.paint_amount,
            }
            for claim in record.claims
        ],
    }
    return encode(reply)


def _inspection_payload(rng: CarRandom, car: Listing, report: InspectionReport, advert: int) -> bytes:
    general = {each.item: {"title": each.result} for each in report.findings if each.section == _GENERAL}
    checks = [finding for finding in report.findings if finding.section not in (_GENERAL, *_PANEL_RANKS)]
    units = groupby(enumerate(checks), key=lambda entry: entry[1].section)
    reply = {
        "vehicleId": advert,
        "formats": ["TABLE"],
        "master": {
            "supplyNum": str(rng.digits(8)),
            "accdient": report.has_accident,
            "simpleRepair": report.has_minor_repair,
            "registrationDate": rng.recent_moment(),
            "detail": {
                "recordNo": str(rng.digits(10)),
                "modelYear": str(car.model_year),
                "vin": car.vin,
                "mileage": report.mileage_km,
                "waterlog": report.has_flood_damage,
                "comments": report.comment,
                "issueDate": report.inspected_on,
                "boardStateType": general.get("계기상태"),
                "carStateType": general.get("차대번호 표기"),
                "usageChangeTypes": [general["용도변경"]] if "용도변경" in general else [],
                **switches("encar", 50),
            },
        },
        "inners": [
            {"type": {"title": unit}, "price": None, "children": [_check(*entry) for entry in entries]}
            for unit, entries in units
        ],
        "outers": [
            {"type": {"title": each.item}, "statusTypes": [{"title": each.result}], "attributes": [rank]}
            for each in report.findings
            if (rank := _PANEL_RANKS.get(each.section or ""))
        ],
        "etcs": [{"type": {"code": "", "title": "수리필요"}, "children": _REPAIR_NEEDS}],
        "notices": widgets("encar", 2),
        "inspectionSource": {"code": "DIRECT_INPUT", "registrantId": rng.token(8)},
    }
    return encode(reply)


def _diagnosis_payload(rng: CarRandom, report: InspectionReport, advert: int) -> bytes:
    items = [
        {
            "code": f"006{place:03}",
            "name": _PANEL_CODES[finding.item],
            "result": finding.result,
            "resultCode": "REPLACEMENT" if finding.is_defect else "NORMAL",
        }
        for place, finding in enumerate(report.findings)
    ]
    reply = {
        "vehicleId": advert,
        "diagnosisDate": report.inspected_on,
        "realDiagnosisDate": rng.recent_moment(),
        "diagnosisNo": rng.digits(7),
        "reservationCenterName": rng.pick(("서서울", "수원", "인천", "대구")),
        "ordNo": rng.digits(8),
        "centerCode": str(rng.digits(3)),
        "items": [
            *items,
            {"code": "006039", "name": "CHECKER_COMMENT", "result": report.comment, "resultCode": None},
        ],
    }
    return encode(reply)


def _check(place: int, finding: Finding) -> dict[str, Any]:
    return {
        "type": {"code": f"s{place:03}", "title": finding.item},
        "statusType": {"code": "2" if finding.is_defect else "1", "title": finding.result},
        "statusItemTypes": _VERDICTS,
        "description": None,
        "children": [],
    }
