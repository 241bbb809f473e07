"""A car's facts in Russian: the summary line, the badges and the table of specifications."""

from tazzz_assets.cards.build import guard, russian
from tazzz_assets.cards.build.schema import Spec
from tazzz_assets.listings.codes import Fuel, SteeringSide, YearBasis
from tazzz_assets.listings.model import Car


def summary(car: Car) -> str | None:
    parts = (
        russian.quantity(car.mileage_km, "км"),
        _litres(car),
        _power(car),
        _fuel(car),
        car.gearbox and russian.GEARBOXES[car.gearbox],
        car.drive and f"{russian.DRIVES[car.drive]} привод",
    )
    return " · ".join(filter(None, parts)) or None


def badges(car: Car) -> list[str]:
    """Returns the badges, warnings first. A source that says nothing never earns a reassuring one."""
    record = car.accident_record
    reports = [report for report in (car.inspection, car.diagnosis) if report]
    had_accident = any(report.has_accident for report in reports)
    was_flooded = (record and record.flood_count) or any(report.has_flood_damage for report in reports)
    has_clean_record = (
        record
        and record.damage_count == 0
        and not (record.caused_damage_count or record.total_loss_count or record.has_insurance_gaps)
        and not (had_accident or was_flooded)
    )
    earned = {
        "Демо-данные": car.is_synthetic,
        "Забронирован": car.is_reserved,
        "Был признан тоталом": record and record.total_loss_count,
        "Было затопление": was_flooded,
        "Был в ДТП": had_accident,
        "Есть страховые выплаты": record and record.damage_count,
        "Был в прокате": record and record.was_rental,
        "Правый руль": car.steering_side is SteeringSide.RIGHT,
        "Без страховых выплат": has_clean_record,
        "Один владелец": car.owners_count == 1,
        "Есть отчёт об осмотре": reports,
    }
    ending = [russian.ENDINGS[car.status]] if car.status in russian.ENDINGS else []
    return ending + [badge for badge, is_earned in earned.items() if is_earned]


def specs(car: Car) -> list[Spec]:
    is_registration = car.year_basis is YearBasis.REGISTRATION
    exact_cc = None if car.is_displacement_nominal else russian.quantity(car.displacement_cc, "см³")
    rows = {
        "Марка": guard.term(car.make),
        "Модель": guard.term(car.model),
        "Поколение": guard.translated(car.generation_ru, car.generation),
        "Комплектация": guard.translated(car.trim_ru, car.trim),
        "Первая регистрация" if is_registration else "Год выпуска": _month_and_year(car),
        "Модельный год": car.model_year,
        "Пробег": russian.quantity(car.mileage_km, "км"),
        "Двигатель": _fuel(car),
        "Объём": exact_cc or _litres(car),
        "Наддув": "есть" if car.is_turbo else None,
        "Мощность": _power(car),
        "Батарея": russian.quantity(car.battery_kwh, "кВт·ч"),
        "Коробка": car.gearbox and russian.GEARBOXES[car.gearbox],
        "Привод": car.drive and russian.DRIVES[car.drive],
        "Кузов": car.body_class and russian.BODIES[car.body_class],
        "Цвет": guard.translated(car.color_ru, car.color),
        "Мест": car.seats_count,
        "Дверей": car.doors_count,
        "Руль": car.steering_side and russian.STEERING_SIDES[car.steering_side],
        "Владельцев": car.owners_count,
        "VIN": vin(car),
        "Продавец": car.seller_kind and russian.SELLERS[car.seller_kind],
        "Страна": russian.COUNTRIES.get(car.country or "") or guard.term(car.country),
        "Город": guard.translated(car.city_ru, car.city),
    }
    return [Spec(label, str(value)) for label, value in rows.items() if value]


def vin(car: Car) -> str | None:
    """Returns the VIN if it is plain. The guard is skipped, as it would take the digits for a phone."""
    return car.vin if car.vin and car.vin.isascii() and car.vin.isalnum() else None


def _litres(car: Car) -> str | None:
    if not car.displacement_cc:
        return None
    tenths = (car.displacement_cc + 50) // 100
    return f"{tenths // 10},{tenths % 10}{russian.NO_BREAK}л"


def _power(car: Car) -> str | None:
    if car.power_hp or not car.estimated_power_hp:
        return russian.quantity(car.power_hp, "л.с.")
    return f"≈{russian.quantity(car.estimated_power_hp, 'л.с.')} (оценка)"


def _fuel(car: Car) -> str | None:
    if car.fuel is not Fuel.HYBRID:
        return car.fuel and russian.FUELS[car.fuel]
    name = russian.HYBRIDS[car.hybrid_kind] if car.hybrid_kind else russian.FUELS[car.fuel]
    return f"{name} ({russian.FUELS[car.hybrid_fuel]})" if car.hybrid_fuel is Fuel.DIESEL else name


def _month_and_year(car: Car) -> str | int | None:
    return f"{russian.MONTHS[car.month - 1]} {car.year}" if car.year and car.month else car.year
