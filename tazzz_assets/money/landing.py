"""The landed price of an imported car: its charges, its range, and how long they hold."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from itertools import product

from tazzz_assets.listings.landed import AgeBand, ChangeCause, Charge, Doubt, Landing, PriceChange
from tazzz_assets.money.customs import Declared, age_band, last_days_of_bands, state_charges
from tazzz_assets.money.estimates import Particulars
from tazzz_assets.money.rates import Rates
from tazzz_assets.money.tariffs import DAY, Tariffs, tariffs_on


@dataclass(frozen=True)
class Shipment:
    particulars: Particulars
    car_rub: int
    costs_abroad_rub: int
    eur_rub: Decimal
    rates: Rates

    def landing(self, tariffs: Tariffs, rate_date: date) -> Landing:
        today = self.rates.today
        likely = self._declared(today)
        charges = self._charges(likely, tariffs)
        _, hp, engine_cc, _ = self.particulars
        totals = {
            car: sum((charges if car == likely else self._charges(car, tariffs)).values())
            for car in map(Declared._make, product(self._bands(), set(hp), engine_cc))
        }
        low, high = min(totals.values()), max(totals.values())
        return Landing(
            charges_rub=charges,
            range_rub=(low, high) if low < high else None,
            doubts=_doubts(totals) if low < high else [],
            assumptions=self.particulars.assumptions,
            age_band=likely.age,
            taxed_hp=likely.hp,
            eur_rub=self.eur_rub,
            rate_date=rate_date,
            tariffs_from=tariffs.first_day,
            tariffs_ended_on=tariffs.last_day if tariffs.last_day < today else None,
            next_change=self._next_change(totals[likely]),
        )

    def valid_until(self) -> date | None:
        """The last day before a boundary that the likely age, or an end of its range, will cross."""
        return min(self._last_days(self.particulars.made_on), default=None)

    def _declared(self, day: date) -> Declared:
        made_on, hp, engine_cc, _ = self.particulars
        return Declared(age_band(made_on[0], day), hp[0], engine_cc[0])

    def _bands(self) -> set[AgeBand]:
        return {age_band(made_on, self.rates.today) for made_on in self.particulars.made_on}

    def _charges(self, car: Declared, tariffs: Tariffs) -> dict[Charge, int]:
        costs = self.rates.market_costs
        return {
            Charge.CAR: self.car_rub,
            Charge.COSTS_ABROAD: self.costs_abroad_rub,
            **state_charges(car, self.car_rub + self.costs_abroad_rub, self.eur_rub, tariffs),
            Charge.LOCAL_SERVICES: costs.local_services_rub,
            **({Charge.COMMISSION: costs.commission_rub} if costs.commission_rub else {}),
        }

    def _last_days(self, made_on: Iterable[date]) -> list[date]:
        days = {table.last_day for table in self.rates.tariffs}
        days.update(day for each in made_on for day in last_days_of_bands(each).values())
        return sorted(day for day in days if day >= self.rates.today)

    def _next_change(self, total_rub: int) -> PriceChange | None:
        """A boundary that leaves the total as it is, as new tariffs do for a small car, is no change."""
        tables = self.rates.tariffs
        for last_day in self._last_days(self.particulars.made_on[:1]):
            if last_day == tables[-1].last_day:
                return PriceChange(last_day + DAY, [ChangeCause.TARIFFS], None)
            car, tariffs = self._declared(last_day + DAY), tariffs_on(tables, last_day + DAY)
            assert tariffs is not None
            if (new_total_rub := sum(self._charges(car, tariffs).values())) != total_rub:
                happens = {
                    ChangeCause.AGE: car != self._declared(last_day),
                    ChangeCause.TARIFFS: tariffs.first_day > last_day,
                }
                return PriceChange(last_day + DAY, [each for each in happens if happens[each]], new_total_rub)
        return None


def _doubts(totals: dict[Declared, int]) -> list[Doubt]:
    """The inputs that move the total while the other stays put."""
    fields = {Doubt.AGE: "age", Doubt.POWER: "hp"}
    first = next(iter(totals))
    return [
        doubt
        for doubt, field in fields.items()
        if any(
            total != totals[car._replace(**{field: getattr(first, field)})] for car, total in totals.items()
        )
    ]
