"""Encar's four JSON replies about a car."""

from itertools import groupby
from typing import Any

from msgspec.json import encode

from tazzz_assets.listings.codes import PriceKind
from tazzz_assets.listings.history import AccidentRecord, Finding, Report
from tazzz_assets.listings.model import Listing
from tazzz_assets.listings.platforms.encar_options import OPTION_NAMES
from tazzz_assets.synthetic.condition import GOOD
from tazzz_assets.synthetic.dice import Dice
from tazzz_assets.synthetic.payloads.furniture import switches, widgets
from tazzz_assets.synthetic.prose import remark

_MAN_WON = 10_000
_PLACEHOLDER_MAN_WON = 9999
_OPTION_CODES = {name: code for code, name in OPTION_NAMES.items()}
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


def detail(dice: Dice, car: Listing, advert: int) -> bytes:
    listed_at, dealer = dice.recent_moment(), dice.token(8)
    monthly = int(car.lease_monthly_amount or 0) // _MAN_WON
    is_lease = car.price_kind is PriceKind.LEASE
    price = int(car.price_amount or 0) // _MAN_WON or monthly * (car.lease_months_left or 0)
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
            "modelName": f"{car.model_original} {car.generation or ''}".strip(),
            "gradeName": car.trim,
            "yearMonth": f"{car.year}{car.month:02}",
            "formYear": str(car.model_year),
            "jatoVehicleId": dice.digits(15),
            "warranty": {"bodyMonth": 36, "bodyMileage": 60_000, "transmissionMonth": 60},
        },
        "advertisement": {
            "price": price or _PLACEHOLDER_MAN_WON,
            "status": "ADVERTISE",
            "oneLineText": remark(dice, "KR"),
            "salesStatus": "CONTRACT" if car.is_reserved else None,
            "advertisementType": "OPERATING_LEASE" if is_lease else "NORMAL",
            "leaseRentInfo": {"monthlyFee": monthly, "residualMonth": car.lease_months_left}
            if is_lease
            else None,
        },
        "contact": {"userId": dealer, "userType": car.seller_kind, "address": car.city},
        "spec": {
            "mileage": car.mileage_km,
            "displacement": car.displacement_cc,
            "transmissionName": car.gearbox,
            "fuelName": car.fuel,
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
        "fuel": car.fuel,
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
        "government": record.was_government,
        "business": record.was_commercial,
        "loan": record.was_rental,
        "carInfoChanges": [{"date": day, "carNo": _plate(dice)} for day in record.owner_change_dates],
        **dict.fromkeys(("robberDate", "totalLossDate", "floodDate", "floodPartLossCnt", "carNameCode")),
        **dict.fromkeys(f"notJoinDate{place}" for place in range(1, 6)),
        "accidents": record.claims,
    }
    return encode(reply)


def inspection(dice: Dice, car: Listing, report: Report, advert: int) -> bytes:
    units = groupby(enumerate(report.findings), key=lambda entry: entry[1].section)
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
                **switches("encar", 50),
            },
        },
        "inners": [
            {"type": {"title": unit}, "price": None, "children": [_check(*entry) for entry in entries]}
            for unit, entries in units
        ],
        "etcs": [{"type": {"code": "", "title": "수리필요"}, "children": _REPAIR_NEEDS}],
        "notices": widgets("encar", 2),
        "inspectionSource": {"code": "DIRECT_INPUT", "registrantId": dice.token(8)},
    }
    return encode(reply)


def diagnosis(dice: Dice, report: Report, advert: int) -> bytes:
    items = [
        {
            "code": f"006{place:03}",
            "name": finding.item,
            "result": finding.result,
            "resultCode": "REPLACEMENT" if finding.is_defect else "NORMAL",
        }
        for place, finding in enumerate(report.findings)
    ]
    reply = {
        "vehicleId": advert,
        "diagnosisDate": report.inspected_on,
        "realDiagnosisDate": dice.recent_moment(),
        "ordNo": dice.digits(8),
        "centerCode": str(dice.digits(3)),
        "items": [*items, {"code": "006039", "name": "CHECKER_COMMENT", "result": report.comment}],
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
