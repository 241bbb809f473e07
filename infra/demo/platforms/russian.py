"""The words and figures that Avito and Drom write alike."""

from decimal import Decimal

from anyascii import anyascii

from tazzz_assets.listings.codes import Drive, Fuel, SteeringSide

FUELS: dict[Fuel | None, str] = {
    Fuel.PETROL: "бензин",
    Fuel.DIESEL: "дизель",
    Fuel.HYBRID: "гибрид",
    Fuel.ELECTRIC: "электро",
}
DRIVES: dict[Drive | None, str] = {Drive.FRONT: "передний", Drive.REAR: "задний", Drive.ALL: "полный"}
WHEELS: dict[SteeringSide | None, str] = {SteeringSide.LEFT: "левый", SteeringSide.RIGHT: "правый"}

MISSING_SHARES = {"month": 1, "model_year": 1, "seats_count": 1, "owners_count": 0.04, "color": 0.02}


def spaced(amount: Decimal | int | None) -> str:
    return f"{int(amount or 0):,}".replace(",", "\xa0")


def slug(name: str | None) -> str:
    return anyascii(name or "").lower().replace(" ", "_").replace("'", "")
