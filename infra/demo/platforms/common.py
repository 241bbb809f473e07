"""The parts of generated records that several platforms share: banners, and each country's words."""

from datetime import date
from decimal import Decimal
from functools import cache
from urllib.parse import quote

import msgspec
from anyascii import anyascii

from infra.demo.generator.drafts import dealer_number, host
from infra.demo.generator.markets import remark
from infra.demo.generator.randomness import TODAY, CarRandom
from tazzz_assets.listings.codes import ClaimKind, Drive, Fuel, Gearbox, HybridKind, SellerKind, SteeringSide
from tazzz_assets.listings.model import AccidentRecord, InsuranceClaim, Listing
from tazzz_assets.platforms.registry import REGISTRY

# Any platform

_SUBJECTS = "loan report dealer video live offer warranty compare chat insurance delivery price history guide"
_ASPECTS = "status type url id text enabled count tag abtest"


def ui_name(rng: CarRandom, separator: str) -> str:
    return rng.pick(_SUBJECTS.split()) + separator + rng.pick(_ASPECTS.split())


@cache
def widgets(platform: str, count: int) -> msgspec.Raw:
    """Returns the banners, hints and links that a platform sends unchanged with every car."""
    rng, country = CarRandom(f"{platform} {count}"), REGISTRY.get(platform).country
    entries = []
    for place in range(count):
        text, name = remark(rng, country), ui_name(rng, "_")
        target = f"https://m.{host(platform)}/{ui_name(rng, '/')}?from=detail&pvareaid={rng.digits(6)}"
        entries.append(
            {
                "key": name,
                "position": place,
                "title": text[:12],
                "intro": text,
                "icon": f"https://static.{host(platform)}/app/detail/icon_{name}_{rng.hexadecimal(8)}.png",
                "link": f"app://{host(platform)}/web?url={quote(target, safe='')}",
                "style": {"font_color": f"#{rng.hexadecimal(6)}", "bg_color": "#FFFFFF", "is_bold": False},
            }
        )
    return msgspec.Raw(msgspec.json.encode(entries))


@cache
def switches(platform: str, count: int) -> dict[str, int | str | None]:
    rng = CarRandom(platform)
    return {ui_name(rng, "_"): rng.pick_skewed((0, "", 1, None)) for _ in range(count)}


# Avito and Drom

RUSSIAN_FUELS: dict[Fuel | None, str] = {
    Fuel.PETROL: "бензин",
    Fuel.DIESEL: "дизель",
    Fuel.HYBRID: "гибрид",
    Fuel.ELECTRIC: "электро",
}
RUSSIAN_DRIVES: dict[Drive | None, str] = {Drive.FRONT: "передний", Drive.REAR: "задний", Drive.ALL: "полный"}
RUSSIAN_WHEELS: dict[SteeringSide | None, str] = {SteeringSide.LEFT: "левый", SteeringSide.RIGHT: "правый"}

RUSSIAN_MISSING_SHARES = {"month": 1, "model_year": 1, "seats_count": 1, "owners_count": 0.04, "color": 0.02}


def spaced(amount: Decimal | int | None) -> str:
    return f"{int(amount or 0):,}".replace(",", "\xa0")


def slug(name: str | None) -> str:
    return anyascii(name or "").lower().replace(" ", "_").replace("'", "")


# Che168 and DongCheDi

CHINESE_MISSING_SHARES = {
    "generation": 1,
    "doors_count": 1,
    "seats_count": 0.3,
    "power_hp": 0.05,
    "month": 0.01,
}


CHINESE_ON_REQUEST = "面议"
CHINESE_FUELS: dict[object, str] = {
    Fuel.PETROL: "汽油",
    Fuel.ELECTRIC: "纯电动",
    HybridKind.MILD: "汽油+48V轻混系统",
    HybridKind.FULL: "油电混合",
    HybridKind.PLUG_IN: "插电式混合动力",
    HybridKind.RANGE_EXTENDER: "增程式",
}
CHINESE_GEARBOXES: dict[Gearbox | None, str] = {
    Gearbox.MANUAL: "手动",
    Gearbox.AUTOMATIC: "自动",
    Gearbox.ROBOT: "双离合",
    Gearbox.CVT: "无级变速",
    Gearbox.SINGLE_SPEED: "电动车单速变速箱",
}
CHINESE_DRIVES: dict[Drive | None, str] = {
    Drive.FRONT: "前置前驱",
    Drive.REAR: "前置后驱",
    Drive.ALL: "前置四驱",
}


def chinese_title(car: Listing) -> str:
    return f"{car.model_original} {car.model_year}款 {car.trim}"


def chinese_litres(car: Listing) -> str | None:
    return f"{car.displacement_cc / 1000:.1f}{'T' if car.is_turbo else 'L'}" if car.displacement_cc else None


def chinese_power(car: Listing) -> str:
    return f"{car.power_hp}马力" if car.power_hp else "-"


def dealer_id(car: Listing) -> int:
    return dealer_number(car.dealer_url) if car.seller_kind is SellerKind.DEALER else 0


# Encar and KB Chachacha

KOREAN_MISSING_SHARES = {"power_hp": 1, "battery_kwh": 1, "doors_count": 1, "drive": 0.8}


KOREAN_FUELS = {
    Fuel.PETROL: "가솔린",
    Fuel.DIESEL: "디젤",
    Fuel.HYBRID: "가솔린+전기",
    Fuel.ELECTRIC: "전기",
    Fuel.LPG: "LPG(일반인 구입)",
}
_KOREAN_GEARBOXES = {Gearbox.MANUAL: "수동", Gearbox.ROBOT: "세미오토", Gearbox.CVT: "CVT"}

# Claims of this size mean that the frame was damaged.
FRAME_DAMAGE_KRW = 4_000_000


def korean_fuel(car: Listing) -> str:
    return KOREAN_FUELS[car.fuel or Fuel.PETROL]


def korean_gearbox(car: Listing) -> str:
    return _KOREAN_GEARBOXES.get(car.gearbox or Gearbox.AUTOMATIC, "오토")


def accident_record(rng: CarRandom, car: Listing) -> AccidentRecord:
    first_used = date(car.year or TODAY.year, car.month or 1, 1)
    years = range(first_used.year, TODAY.year + 1)
    claims = [
        _claim(rng, day) for day in sorted(rng.day_since(first_used) for _ in years if rng.chance(0.22))
    ]
    caused = [claim.payout_amount or 0 for claim in claims if claim.kind is ClaimKind.CAUSED]
    suffered = [claim.payout_amount or 0 for claim in claims if claim.kind is not ClaimKind.CAUSED]
    return AccidentRecord(
        currency="KRW",
        damage_count=len(suffered),
        damage_amount=sum(suffered) or None,
        caused_damage_count=len(caused),
        caused_damage_amount=sum(caused) or None,
        total_loss_count=int(sum(suffered) > 3 * FRAME_DAMAGE_KRW and rng.chance(0.2)),
        flood_count=int(rng.chance(0.002)),
        theft_count=int(rng.chance(0.001)),
        was_rental=rng.chance(0.2),
        was_commercial=rng.chance(0.02),
        was_government=rng.chance(0.003),
        has_insurance_gaps=rng.chance(0.25),
        owner_change_dates=sorted(rng.day_since(first_used) for _ in range(1, car.owners_count or 1)),
        claims=claims,
    )


def _claim(rng: CarRandom, day: date) -> InsuranceClaim:
    total_krw = rng.lognormvariate(13.9, 0.9)
    parts, labour, paint = (round(total_krw * share * rng.uniform(0.5, 1.5)) for share in (0.45, 0.2, 0.35))
    return InsuranceClaim(
        occurred_on=day,
        kind=rng.pick(list(ClaimKind)),
        payout_amount=parts + labour + paint,
        parts_amount=parts,
        labour_amount=labour,
        paint_amount=paint,
    )


def korean_plate(rng: CarRandom) -> str:
    return f"{rng.between(10, 399)}{rng.pick('가나다라마거너더러머버서어저고노도로모')}{rng.digits(4)}"
