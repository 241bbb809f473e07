"""A generated car's past and condition, in the terms of each platform's reports."""

from datetime import date

from infra.demo.generator.dice import TODAY, Dice
from infra.demo.generator.links import dongchedi_photo
from infra.demo.generator.prose import remark
from tazzz_assets.listings.codes import ClaimKind, Fuel, Gearbox
from tazzz_assets.listings.model import AccidentRecord, Finding, InspectionReport, InsuranceClaim, Listing

OUTER_PANELS, FRAME, GENERAL = "외부패널", "프레임", "종합상태"
GOOD, NONE, ENOUGH, NORMAL, REPLACED = "양호", "없음", "적정", "정상", "교환"

_FAULTS = {GOOD: "불량", NONE: "미세누유", ENOUGH: "부족"}
# Korea's statutory form: each unit's checks, with the sound result.
_ENGINE_CHECKS = {
    "자기진단": {"원동기": GOOD, "변속기": GOOD},
    "원동기": {
        "작동상태(공회전)": GOOD,
        "오일누유: 실린더 커버(로커암 커버)": NONE,
        "오일누유: 실린더 헤드 / 개스킷": NONE,
        "오일누유: 실린더 블록 / 오일팬": NONE,
        "오일 유량": ENOUGH,
        "냉각수누수: 워터펌프": NONE,
        "냉각수누수: 라디에이터": NONE,
        "냉각수누수: 냉각수 수량": ENOUGH,
    },
    "연료": {"연료누출(LP가스포함)": NONE},
}
_AUTOMATIC_CHECKS = {"변속기": {"자동변속기(A/T): 오일누유": NONE, "자동변속기(A/T): 작동상태(공회전)": GOOD}}
_MANUAL_CHECKS = {"변속기": {"수동변속기(M/T): 오일누유": NONE, "수동변속기(M/T): 기어변속장치": GOOD}}
_BATTERY_CHECKS = {"고전원전기장치": {"충전구 절연 상태": GOOD, "구동축전지 격리 상태": GOOD}}
_CHASSIS_CHECKS = {
    "동력전달": {"등속조인트": GOOD, "디퍼렌셜 기어": GOOD},
    "조향": {
        "동력조향 작동 오일 누유": NONE,
        "작동상태: 스티어링 기어(MDPS포함)": GOOD,
        "작동상태: 스티어링 조인트": GOOD,
        "작동상태: 타이로드엔드 및 볼 조인트": GOOD,
    },
    "제동": {"브레이크 마스터 실린더오일 누유": NONE, "브레이크 오일 누유": NONE, "배력장치 상태": GOOD},
    "전기": dict.fromkeys(
        (
            "발전기 출력",
            "시동 모터",
            "와이퍼 모터 기능",
            "실내송풍 모터",
            "라디에이터 팬 모터",
            "윈도우 모터",
        ),
        GOOD,
    ),
}
_PANELS = (
    "후드",
    "트렁크 리드",
    *(f"{panel}({side})" for panel in ("프론트 휀더", "프론트 도어", "리어 도어") for side in "좌우"),
)
_FRAME_PARTS = ("리어 패널", "프론트 패널", "트렁크 플로어", "인사이드 패널(좌)", "인사이드 패널(우)")
_FRAME_DAMAGE_KRW = 4_000_000
_PANEL_DAMAGE_KRW = 1_200_000

_CHINESE_SIDED = ("前减震器座", "后减震器座", "车顶边梁", "前纵梁", "后纵梁", "侧底边梁", "A柱", "B柱", "C柱")
# DongCheDi's sections: the items, the usual faults, and how often an item has one.
_CHINESE_CHECKS = {
    "事故排查": (
        [
            *(side + part for part in _CHINESE_SIDED for side in "左右"),
            "防火墙",
            "水箱框架",
            "后围板",
            "车身底板",
        ],
        ["变形", "钣金修复"],
        0.002,
    ),
    "泡水排查": (["车内线束", "保险丝", "点烟器座", "地毯", "主驾座椅滑轨", "副驾座椅滑轨"], ["锈蚀"], 0.001),
    "火烧排查": (["防火墙隔热棉", "发动机舱塑料件", "发动机舱隔音棉", "蓄电池及附件"], ["破损"], 0.002),
    "外观": (
        [
            *(side + part for part in ("前门", "后门", "前翼子板", "后翼子板") for side in "左右"),
            *("发动机盖", "后备箱盖", "车顶", "前保险杠", "后保险杠"),
        ],
        ["喷漆", "轻微划痕", "钣金修复", "凹陷", "更换"],
        0.12,
    ),
    "内饰": (
        ["仪表台", "主驾座椅", "副驾座椅", "后排座椅", "顶棚", "方向盘", "安全带"],
        ["磨损", "脏污"],
        0.08,
    ),
    "底盘": (["转向系统", "制动系统", "悬挂系统"], ["异响", "渗油"], 0.02),
}


def accident_record(dice: Dice, car: Listing) -> AccidentRecord:
    first_used = date(car.year or TODAY.year, car.month or 1, 1)
    years = range(first_used.year, TODAY.year + 1)
    claims = [
        _claim(dice, day) for day in sorted(dice.day_since(first_used) for _ in years if dice.chance(0.22))
    ]
    caused = [claim.payout_amount or 0 for claim in claims if claim.kind is ClaimKind.CAUSED]
    suffered = [claim.payout_amount or 0 for claim in claims if claim.kind is not ClaimKind.CAUSED]
    return AccidentRecord(
        currency="KRW",
        damage_count=len(suffered),
        damage_amount=sum(suffered) or None,
        caused_damage_count=len(caused),
        caused_damage_amount=sum(caused) or None,
        total_loss_count=int(sum(suffered) > 3 * _FRAME_DAMAGE_KRW and dice.chance(0.2)),
        flood_count=int(dice.chance(0.002)),
        theft_count=int(dice.chance(0.001)),
        was_rental=dice.chance(0.2),
        was_commercial=dice.chance(0.02),
        was_government=dice.chance(0.003),
        has_insurance_gaps=dice.chance(0.25),
        owner_change_dates=sorted(dice.day_since(first_used) for _ in range(1, car.owners_count or 1)),
        claims=claims,
    )


def statutory_inspection(dice: Dice, car: Listing, record: AccidentRecord) -> InspectionReport:
    """The repairs that it finds follow from what the insurers paid."""
    damage_krw = record.damage_amount or 0
    panels = dice.sample(_PANELS, min(damage_krw // _PANEL_DAMAGE_KRW, 4))
    has_accident = damage_krw > _FRAME_DAMAGE_KRW
    findings = [Finding(GENERAL, "계기상태", GOOD), Finding(GENERAL, "차대번호 표기", GOOD)]
    if record.was_rental:
        findings.append(Finding(GENERAL, "용도변경", "렌트", is_defect=True))
    findings += [Finding(OUTER_PANELS, panel, REPLACED, is_defect=True) for panel in panels]
    if has_accident:
        findings.append(Finding(FRAME, dice.pick(_FRAME_PARTS), "판금/용접", is_defect=True))
    gearbox = _MANUAL_CHECKS if car.gearbox is Gearbox.MANUAL else _AUTOMATIC_CHECKS
    units = _BATTERY_CHECKS if car.fuel is Fuel.ELECTRIC else _ENGINE_CHECKS | gearbox
    fault_share = (car.mileage_km or 0) / 5_000_000
    for unit, checks in (units | _CHASSIS_CHECKS).items():
        for item, sound in checks.items():
            # Only oil seeps: a dealer mends the rest before the inspection.
            is_defect = "오일" in item and dice.chance(fault_share)
            findings.append(Finding(unit, item, _FAULTS[sound] if is_defect else sound, is_defect))
    return InspectionReport(
        inspected_on=dice.recent_day(),
        mileage_km=car.mileage_km,
        has_accident=has_accident,
        has_minor_repair=bool(panels),
        has_flood_damage=bool(record.flood_count),
        findings=findings,
        comment=remark(dice, "KR") if dice.chance(0.5) else None,
    )


def encar_diagnosis(dice: Dice, inspection: InspectionReport) -> InspectionReport:
    replaced = {finding.item for finding in inspection.findings if finding.section == OUTER_PANELS}
    return InspectionReport(
        inspected_on=inspection.inspected_on,
        has_accident=False,
        has_minor_repair=bool(replaced) or None,
        findings=[
            Finding(OUTER_PANELS, panel, REPLACED if panel in replaced else NORMAL, panel in replaced)
            for panel in _PANELS
        ],
        comment=f"진단 결과 '무사고' 차량입니다. {remark(dice, 'KR')} {remark(dice, 'KR')}",
    )


def kbchachacha_history(record: AccidentRecord) -> InspectionReport:
    events = {
        "보험사고정보": record.damage_count,
        "전손이력": record.total_loss_count,
        "침수이력": record.flood_count,
        "용도이력": record.was_rental or record.was_commercial,
        "압류": False,
        "저당": False,
    }
    return InspectionReport(
        findings=[
            Finding("차량이력", item, "있음" if did else NONE, bool(did)) for item, did in events.items()
        ]
    )


def dongchedi_inspection(dice: Dice, car: Listing, advert: int) -> InspectionReport:
    findings = []
    for section, (items, faults, fault_share) in _CHINESE_CHECKS.items():
        for item in items:
            is_defect = dice.chance(fault_share)
            findings.append(
                Finding(section, item, dice.favourite(faults) if is_defect else "未见异常", is_defect)
            )
    # Some inspectors photograph every point. These cars have the largest cards.
    photo_count = dice.between(20, len(findings)) if dice.chance(0.2) else 0
    faulty = {finding.section for finding in findings if finding.is_defect}
    return InspectionReport(
        inspected_on=dice.recent_day(),
        mileage_km=car.mileage_km,
        has_accident="事故排查" in faulty,
        has_flood_damage="泡水排查" in faulty,
        findings=findings,
        photos=[dongchedi_photo(dice, advert, place) for place in range(photo_count)],
    )


def _claim(dice: Dice, day: date) -> InsuranceClaim:
    total_krw = dice.lognormvariate(13.9, 0.9)
    parts, labour, paint = (round(total_krw * share * dice.uniform(0.5, 1.5)) for share in (0.45, 0.2, 0.35))
    return InsuranceClaim(
        occurred_on=day,
        kind=dice.pick(list(ClaimKind)),
        payout_amount=parts + labour + paint,
        parts_amount=parts,
        labour_amount=labour,
        paint_amount=paint,
    )
