"""The words and figures that Che168 and DongCheDi write alike."""

from infra.demo.generator.drafts import dealer_number
from tazzz_assets.listings.codes import Drive, Fuel, Gearbox, HybridKind, SellerKind
from tazzz_assets.listings.model import Listing

MISSING_SHARES = {"generation": 1, "doors_count": 1, "seats_count": 0.3, "power_hp": 0.05, "month": 0.01}


ON_REQUEST = "面议"
FUEL_NAMES: dict[object, str] = {
    Fuel.PETROL: "汽油",
    Fuel.ELECTRIC: "纯电动",
    HybridKind.MILD: "汽油+48V轻混系统",
    HybridKind.FULL: "油电混合",
    HybridKind.PLUG_IN: "插电式混合动力",
    HybridKind.RANGE_EXTENDER: "增程式",
}
GEARBOX_NAMES: dict[Gearbox | None, str] = {
    Gearbox.MANUAL: "手动",
    Gearbox.AUTOMATIC: "自动",
    Gearbox.ROBOT: "双离合",
    Gearbox.CVT: "无级变速",
    Gearbox.SINGLE_SPEED: "电动车单速变速箱",
}
DRIVE_NAMES: dict[Drive | None, str] = {
    Drive.FRONT: "前置前驱",
    Drive.REAR: "前置后驱",
    Drive.ALL: "前置四驱",
}


def car_name(car: Listing) -> str:
    return f"{car.model_original} {car.model_year}款 {car.trim}"


def litres(car: Listing) -> str | None:
    return f"{car.displacement_cc / 1000:.1f}{'T' if car.is_turbo else 'L'}" if car.displacement_cc else None


def power(car: Listing) -> str:
    return f"{car.power_hp}马力" if car.power_hp else "-"


def dealer_id(car: Listing) -> int:
    return dealer_number(car.dealer_url) if car.seller_kind is SellerKind.DEALER else 0
