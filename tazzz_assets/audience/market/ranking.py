"""Turning ranked car ids into a selection of cards."""

from typing import Any

from tazzz_assets.cards.read.selection import Selection, select_cars


def select_ranked(ranking: str, parameters: dict[str, Any], limit: int) -> Selection:
    """`ranking` gives `id` and `sort_key`, in that key's order. Cars that are not active are skipped."""
    sql = f"""{select_cars("ranked.sort_key")} JOIN ({ranking}) AS ranked ON ranked.id = car.id
    WHERE car.status = 'active' ORDER BY ranked.sort_key, ranked.id LIMIT %(limit)s"""
    return Selection(sql, parameters | {"limit": limit})
