"""KB Chachacha's detail page, which is kept whole: the car is a twentieth of it."""

from functools import cache
from html import escape

from tazzz_assets.listings.model import Listing
from tazzz_assets.synthetic.dice import Dice
from tazzz_assets.synthetic.payloads.furniture import ui_name
from tazzz_assets.synthetic.prose import remark

_BLOCKS = 300


def page(dice: Dice, car: Listing, advert: int) -> bytes:
    facts = {
        "판매가격": car.price_amount or car.lease_monthly_amount,
        "연식": f"{car.year}년{car.month:02}월({car.model_year}년형)",
        "주행거리": f"{car.mileage_km:,}km",
        "연료": car.fuel,
        "변속기": car.gearbox,
        "배기량": f"{car.displacement_cc or 0}cc",
        "차종": car.body_type,
        "색상": car.color,
        "지역": car.city,
    } | {finding.item: finding.result for finding in (car.inspection.findings if car.inspection else ())}
    lines = [
        '<!DOCTYPE html>\n<html lang="ko">\n<head>\n<meta charset="utf-8">',
        f'<meta name="csrf-token" content="{dice.token(36)}">',
        f"<title>{car.make_original} {car.model_original} {car.trim} | 매물번호({advert})</title>",
        '</head>\n<body>\n<table class="detail-info-table">',
        *(f"<tr><th>{name}</th><td>{value}</td></tr>" for name, value in facts.items()),
        "</table>\n<ul>",
        *(f'<li class="slide"><a href="{url}"><img src="{url}" alt=""></a></li>' for url in car.photos or ()),
        *(f'<li class="option"><span class="text">{option}</span></li>' for option in car.options or ()),
        f'</ul>\n<div class="seller-note">{escape(car.description or "")}</div>\n',
    ]
    return "\n".join(lines).encode() + _rest_of_page()


@cache
def _rest_of_page() -> bytes:
    dice = Dice("kbchachacha")
    blocks = []
    for _ in range(_BLOCKS):
        element, words = f"{ui_name(dice, '-')}-{dice.hexadecimal(6)}", remark(dice, "KR").split()
        dice.shuffle(words)
        blocks.append(
            f'<div class="{ui_name(dice, "-")} {ui_name(dice, "__")}" id="{element}">\n'
            f'    <a href="/public/{ui_name(dice, "/")}.kbc?seq={dice.digits(7)}">{" ".join(words)}</a>\n'
            f'    <img src="/images/{ui_name(dice, "_")}.png?v={dice.hexadecimal(12)}" alt="">\n'
            f'</div>\n<script>\n    $("#{element}").on("click", function () {{\n'
            f'        tracker.send("{ui_name(dice, ".")}", {dice.digits(5)});\n    }});\n</script>\n'
        )
    return "".join([*blocks, "</body>\n</html>\n"]).encode()
