"""The words that Encar and KB Chachacha write alike, and a Korean car's insurance record."""

from datetime import date

from infra.demo.generator.randomness import TODAY, CarRandom
from tazzz_assets.listings.codes import ClaimKind, Fuel, Gearbox
from tazzz_assets.listings.model import AccidentRecord, InsuranceClaim, Listing

MISSING_SHARES = {"power_hp": 1, "battery_kwh": 1, "doors_count": 1, "drive": 0.8}


KOREAN_FUELS = {
    Fuel.PETROL: "가솔린",
    Fuel.DIESEL: "디젤",
    Fuel.HYBRID: "가솔린+전기",
    Fuel.ELECTRIC: "전기",
    Fuel.LPG: "LPG(일반인 구입)",
}
_GEARBOXES = {Gearbox.MANUAL: "수동", Gearbox.ROBOT: "세미오토", Gearbox.CVT: "CVT"}

# Claims of this size mean that the frame was damaged.
FRAME_DAMAGE_KRW = 4_000_000


def fuel_name(car: Listing) -> str:
    return KOREAN_FUELS[car.fuel or Fuel.PETROL]


def gearbox_name(car: Listing) -> str:
    return _GEARBOXES.get(car.gearbox or Gearbox.AUTOMATIC, "오토")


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


def plate(rng: CarRandom) -> str:
    return f"{rng.between(10, 399)}{rng.pick('가나다라마거너더러머버서어저고노도로모')}{rng.digits(4)}"
