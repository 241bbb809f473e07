"""Parsers of Drom's two exports: one with links, and one of a single make without ids."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import PurePath

from resources.logs import get_logger
from tazzz_assets.listings.codes import RecordKind
from tazzz_assets.listings.errors import BadListing
from tazzz_assets.listings.identity import row_ids
from tazzz_assets.listings.model import Finding, InspectionReport, Listing
from tazzz_assets.listings.values import drive_of, gearbox_of, steering_side_of, text
from tazzz_assets.platforms.adapter import Row, RowParser
from tazzz_assets.platforms.drom.parsing import LINK, TITLE, latin_letters, latin_words, split_make_and_model
from tazzz_assets.platforms.russian import count, prose, set_engine, set_price, set_year_made

_LINKED_HEADINGS = frozenset(
    {"Name", "Price", "Engine", "Mileage", "BodyType", "Transmission", "City", "Description", "Link"}
    | {"HorsePower", "Color", "GearBox", "SteeringWheelSide", "OwnersCounter"}
    | {"DocumentsOK", "CarIsWanted", "CarIsBusted"}
)
_ONE_MAKE_HEADINGS = frozenset(
    {"body", "color", "fuel", "model_date", "name", "doors", "production_date", "transmission", "mileage"}
    | {"engine_displacement", "engine_power", "features", "drive_type", "wheel", "owners", "price", "model"}
)
_MAKE_HEADINGS = ("brand", "make")
_UNKNOWN = "Неизвестно"
_NEW_CAR = "новый автомобиль"
_QUOTED = re.compile(r"'([^']*)'|\"([^\"]*)\"")
# Each column names a look-up in the traffic police's registers, and the answer that raises no alarm.
_CHECKS = {
    "DocumentsOK": ("Документы", "Характеристики совпадают с ПТС"),
    "CarIsWanted": ("Розыск", "Не числится в розыске"),
    "CarIsBusted": ("Ограничения", "Ограничений не обнаружено"),
}

_MAKE_NAMES = """
Acura, Alfa Romeo, Aston Martin, Audi, BAIC, Belgee, Bentley, BMW, BYD, Cadillac, Changan, Chery, Chevrolet,
Chrysler, Citroen, Daewoo, Daihatsu, Datsun, Dodge, Dongfeng, Exeed, FAW, Ferrari, Fiat, Ford, GAC, GAZ,
Geely, Genesis, GMC, Great Wall, Haval, Honda, Hongqi, Hummer, Hyundai, Infiniti, Isuzu, JAC, Jaecoo,
Jaguar, Jeep, Jetour, Kaiyi, Kia, Lada, Lamborghini, Land Rover, Lexus, Li Auto, Lifan, Lincoln, Maserati,
Mazda, Mercedes-Benz, MINI, Mitsubishi, Moskvich, Nissan, Omoda, Opel, Peugeot, Porsche, Ravon, Renault,
Rolls-Royce, Saab, SEAT, Skoda, Smart, SsangYong, Subaru, Suzuki, Tank, Tesla, Toyota, UAZ, Volkswagen,
Volvo, Voyah, Zeekr
"""
# Each prepositional ending maps to what the name may end in: Одинцове, Казани, Химках, Сочи.
_NOMINATIVE_ENDINGS = {"е": ("", "а", "о"), "и": ("ь", "и"), "ах": ("и", "ы"), "о": ("о",)}
_MAKES = {latin_letters(make): make.strip() for make in _MAKE_NAMES.split(",")} | {
    "mercedes": "Mercedes-Benz",
    "vaz": "Lada",
    "vw": "Volkswagen",
}


def row_parser(headings: Sequence[str], file_name: str) -> RowParser | None:
    if _LINKED_HEADINGS.issubset(headings):
        return _parse_linked_row
    if not _ONE_MAKE_HEADINGS.issubset(headings):
        return None
    make = make_in_file_name(file_name)
    if make is None and not any(heading in headings for heading in _MAKE_HEADINGS):
        get_logger().warning(
            "This Drom export names no make. Put it in the file name (export_bmw.csv) "
            "or in a column named make, and import again: the cars keep their ids.",
            file=file_name,
        )
    return partial(_parse_one_make_row, make)


def _parse_linked_row(row: Row) -> Listing:
    cells = {heading: None if cell == _UNKNOWN else text(cell) for heading, cell in row.items()}
    link = LINK.match(row["Link"])
    if link is None:
        raise BadListing(f"Link is not a Drom advert: {row['Link'][:80]!r}")
    title = TITLE.fullmatch(cells["Name"] or "")
    if title is None:
        raise BadListing(f"Name gives no car and year: {row['Name'][:80]!r}")
    make, model = split_make_and_model(title["name"], link["make"])
    listing = Listing(
        platform="drom",
        source_id=link["id"],
        kind=RecordKind.EXPORT,
        make_original=make,
        model_original=model,
        mileage_km=None if cells["Mileage"] == _NEW_CAR else count(cells["Mileage"], "mileage"),
        power_hp=count(cells["HorsePower"], "power"),
        gearbox=gearbox_of(cells["GearBox"]),
        drive=drive_of(cells["Transmission"]),  # The export files the drive under this heading.
        body_type=cells["BodyType"],
        color=cells["Color"],
        steering_side=steering_side_of(cells["SteeringWheelSide"]),
        city=city_of(title["place"], link["city"], region=cells["City"]),
        owners_count=count(cells["OwnersCounter"], "owners"),
        description=prose(row["Description"]) if cells["Description"] else None,
        diagnosis=_register_checks(cells),
        site_url=link[0],
    )
    set_year_made(listing, title["year"])
    set_price(listing, cells["Price"])
    set_engine(listing, cells["Engine"], cells["Engine"])
    return listing


def _register_checks(cells: dict[str, str | None]) -> InspectionReport | None:
    findings = [
        Finding("Проверка по базам", item, answer[0].lower() + answer[1:], is_defect=answer != all_clear)
        for heading, (item, all_clear) in _CHECKS.items()
        if (answer := cells[heading])
    ]
    return InspectionReport(findings=findings) if findings else None


def _parse_one_make_row(file_make: str | None, row: Row) -> Listing:
    model = text(row["model"])
    if model is None:
        raise BadListing("the row names no model")
    features = [name for quoted in _QUOTED.findall(row["features"]) if (name := text("".join(quoted)))]
    car = Listing(
        platform="drom",
        source_id="",
        kind=RecordKind.EXPORT,
        make_original=next(filter(None, (text(row.get(name)) for name in _MAKE_HEADINGS)), file_make),
        model_original=model,
        trim=text(row["name"]),
        mileage_km=count(row["mileage"], "mileage"),
        is_turbo=True if "Нагнетатель" in features else None,
        power_hp=count(row["engine_power"], "power"),
        gearbox=gearbox_of(row["transmission"]),
        drive=drive_of(row["drive_type"]),
        body_type=text(row["body"]),
        color=text(row["color"]),
        doors_count=count(row["doors"], "doors"),
        steering_side=steering_side_of(row["wheel"]),
        owners_count=count(row["owners"], "owners"),
        options=features or None,
        description=prose(row.get("description")),
    )
    set_year_made(car, row["production_date"])  # `model_date` is when the generation began.
    set_price(car, row["price"])
    set_engine(car, row["fuel"], row["engine_displacement"])
    # The make is left out: it may come from the file's name, and renaming a file must add no cars.
    car.source_id, car.priceless_id = row_ids(
        (model.casefold(), car.year, car.mileage_km),
        car.price_amount,
        (car.displacement_cc, car.power_hp, car.gearbox, car.drive, car.color and car.color.casefold()),
    )
    return car


def make_in_file_name(file_name: str) -> str | None:
    """Returns the one make in `export_bmw.csv` or `Land Rover (2).xlsx`. No other word is taken for one."""
    words = latin_words(PurePath(file_name).name)
    phrases = [*words, *map(str.__add__, words, words[1:])]
    makes = {_MAKES[phrase] for phrase in phrases if phrase in _MAKES}
    return makes.pop() if len(makes) == 1 else None


def city_of(place: str | None, city_slug: str, region: str | None) -> str | None:
    """Returns `Одинцово` for the title's "в Одинцове" and the link's `odintsovo`, or the region if unsure."""
    if place is None:
        return region
    capital = (region or "").partition(" и ")[0]
    if capital and place[:-1] in (capital, capital[:-1]):
        return capital
    for ending, nominatives in _NOMINATIVE_ENDINGS.items():
        # A link has no soft sign, so it cannot tell Ярославль from Барнаул.
        if place.endswith(ending) and not place.endswith("ле") and " " not in place:
            for nominative in nominatives:
                city = place.removesuffix(ending) + nominative
                if latin_letters(city)[-3:] == latin_letters(city_slug)[-3:]:
                    return city
    return region
