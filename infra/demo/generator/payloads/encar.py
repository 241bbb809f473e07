"""Encar's row of search results, and its four replies about a car."""

from itertools import groupby
from typing import Any

from msgspec.json import encode

from infra.demo.generator.condition import FRAME, GENERAL, GOOD, OUTER_PANELS
from infra.demo.generator.dice import Dice
from infra.demo.generator.payloads.furniture import switches, widgets
from infra.demo.generator.prose import remark
from tazzz_assets.listings.codes import ClaimKind, Fuel, Gearbox, HybridKind, PriceKind, SellerKind, Status
from tazzz_assets.listings.model import AccidentRecord, Finding, InspectionReport, Listing
from tazzz_assets.platforms.encar.parsing import OPTION_NAMES

_MAN_WON = 10_000
_PLACEHOLDER_MAN_WON = 9999
_OPTION_CODES = {name: code for code, name in OPTION_NAMES.items()}
FUELS = {
    Fuel.PETROL: "가솔린",
    Fuel.DIESEL: "디젤",
    Fuel.HYBRID: "가솔린+전기",
    Fuel.ELECTRIC: "전기",
    Fuel.LPG: "LPG(일반인 구입)",
}
_GEARBOXES = {Gearbox.MANUAL: "수동", Gearbox.ROBOT: "세미오토", Gearbox.CVT: "CVT"}
_EV_TYPES = {HybridKind.FULL: "하이브리드", HybridKind.PLUG_IN: "플러그인 하이브리드"}
_SELLERS = {SellerKind.PRIVATE: "CLIENT", SellerKind.DEALER: "DEALER"}
_SEPARATIONS = {SellerKind.PRIVATE: ["A"], SellerKind.DEALER: ["B"]}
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
_PANEL_RANKS = {OUTER_PANELS: "RANK_ONE", FRAME: "RANK_A"}
_VERDICTS = [
    {"code": "1", "title": GOOD},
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


def fuel_name(car: Listing) -> str:
    return FUELS[car.fuel or Fuel.PETROL]


def gearbox_name(car: Listing) -> str:
    return _GEARBOXES.get(car.gearbox or Gearbox.AUTOMATIC, "오토")


def price_man_won(car: Listing) -> int:
    """A lease shows what is left to pay."""
    left_to_pay = int(car.lease_monthly_amount or 0) * (car.lease_months_left or 0)
    return int(car.price_amount or left_to_pay) // _MAN_WON or _PLACEHOLDER_MAN_WON


def search_row(car: Listing, advert: int) -> dict[str, Any]:
    photo_path = (car.photos or [""])[0].partition(".invalid")[2]
    is_lease = car.price_kind is PriceKind.LEASE
    row = {
        "Id": str(advert),
        "Separation": car.seller_kind and _SEPARATIONS[car.seller_kind],
        "Photo": photo_path.removesuffix("001.jpg"),
        "Photos": [{"type": "001", "location": photo_path, "ordering": 1.0}],
        "Manufacturer": car.make_original,
        "Model": car.model_original,
        "Badge": car.trim,
        "FuelType": fuel_name(car),
        "EvType": car.hybrid_kind and _EV_TYPES.get(car.hybrid_kind),
        "Year": float(f"{car.year}{car.month:02}"),
        "FormYear": str(car.model_year),
        "Mileage": float(car.mileage_km or 0),
        "ServiceCopyCar": "ORIGINAL",
        "SalesStatus": "CONTRACT" if car.is_reserved else None,
        "Price": float(price_man_won(car)),
        "SellType": "리스" if is_lease else "일반",
        "MonthLeasePrice": int(car.lease_monthly_amount or 0) // _MAN_WON or None,
        "MonthLeaseRest": car.lease_months_left,
        "OfficeCityState": car.city,
    }
    return {key: value for key, value in row.items() if value is not None}


def detail(dice: Dice, car: Listing, advert: int) -> bytes:
    listed_at, dealer = dice.recent_moment(), dice.token(8)
    monthly = int(car.lease_monthly_amount or 0) // _MAN_WON
    is_lease = car.price_kind is PriceKind.LEASE
    record = {
        "manage": {
            "dummy": False,
            "registDateTime": listed_at,
            "modifyDateTime": dice.recent_moment(),
            "subscribeCount": dice.between(0, 40),
            "viewCount": dice.between(20, 3000),
        },
        "category": {
            "type": "CAR",
            "manufacturerName": car.make_original,
            "modelGroupName": car.model_original,
            "modelName": car.model_original,
            "gradeName": car.trim,
            "yearMonth": f"{car.year}{car.month:02}",
            "formYear": str(car.model_year),
            "jatoVehicleId": dice.digits(15),
            "warranty": {"bodyMonth": 36, "bodyMileage": 60_000, "transmissionMonth": 60},
        },
        "advertisement": {
            "price": price_man_won(car),
            "diagnosisCar": car.diagnosis is not None,
            "status": "SOLD" if car.status is Status.SOLD else "ADVERTISE",
            "oneLineText": remark(dice, "KR"),
            "salesStatus": "CONTRACT" if car.is_reserved else None,
            "advertisementType": "OPERATING_LEASE" if is_lease else "NORMAL",
            "leaseRentInfo": {"monthlyFee": monthly, "residualMonth": car.lease_months_left}
            if is_lease
            else None,
        },
        "contact": {
            "userId": dealer,
            "userType": car.seller_kind and _SELLERS[car.seller_kind],
            "address": car.city,
        },
        "spec": {
            "mileage": car.mileage_km,
            "displacement": car.displacement_cc,
            "transmissionName": gearbox_name(car),
            "fuelName": fuel_name(car),
            "colorName": car.color,
            "seatCount": car.seats_count,
            "bodyName": car.body_type,
        },
        "photos": [
            {
                "code": url[-7:-4],
                "path": url.partition(".invalid")[2],
                "type": "OUTER" if place < 6 else "INNER" if place < 12 else "OPTION",
                "updateDateTime": listed_at,
                "desc": None,
            }
            for place, url in enumerate(car.photos or ())
        ],
        "options": {"standard": [_OPTION_CODES.get(name, name) for name in car.options or ()], "choice": []},
        "partnership": {
            "dealer": {"userId": dealer, "firm": dice.digits(4)},
            "services": widgets("encar", 3),
        },
        "contents": {"text": car.description},
        "view": switches("encar", 50),
        "vehicleId": advert,
        "vin": car.vin,
        "vehicleNo": _plate(dice),
    }
    return encode(record)


def accident_record(dice: Dice, car: Listing, record: AccidentRecord) -> bytes:
    reply = {
        "openData": True,
        "regDate": dice.recent_moment(),
        "carNo": _plate(dice),
        "maker": car.make_original,
        "model": car.model_original,
        "carShape": car.body_type,
        "fuel": fuel_name(car),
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
        "carInfoChanges": [{"date": day, "carNo": _plate(dice)} for day in record.owner_change_dates],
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


def inspection(dice: Dice, car: Listing, report: InspectionReport, advert: int) -> bytes:
    general = {each.item: {"title": each.result} for each in report.findings if each.section == GENERAL}
    checks = [finding for finding in report.findings if finding.section not in (GENERAL, *_PANEL_RANKS)]
    units = groupby(enumerate(checks), key=lambda entry: entry[1].section)
    reply = {
        "vehicleId": advert,
        "formats": ["TABLE"],
        "master": {
            "supplyNum": str(dice.digits(8)),
            "accdient": report.has_accident,
            "simpleRepair": report.has_minor_repair,
            "registrationDate": dice.recent_moment(),
            "detail": {
                "recordNo": str(dice.digits(10)),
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
        "inspectionSource": {"code": "DIRECT_INPUT", "registrantId": dice.token(8)},
    }
    return encode(reply)


def diagnosis(dice: Dice, report: InspectionReport, advert: int) -> bytes:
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
        "realDiagnosisDate": dice.recent_moment(),
        "diagnosisNo": dice.digits(7),
        "reservationCenterName": dice.pick(("서서울", "수원", "인천", "대구")),
        "ordNo": dice.digits(8),
        "centerCode": str(dice.digits(3)),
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


def _plate(dice: Dice) -> str:
    return f"{dice.between(10, 399)}{dice.pick('가나다라마거너더러머버서어저고노도로모')}{dice.digits(4)}"
