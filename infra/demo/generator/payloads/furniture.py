"""What a platform sends with every car: banners, hints and links. It never varies, so it is made once."""

from functools import cache
from urllib.parse import quote

import msgspec

from infra.demo.generator.dice import Dice
from infra.demo.generator.links import host
from infra.demo.generator.prose import remark
from tazzz_assets.platforms.registry import REGISTRY

_SUBJECTS = "loan report dealer video live offer warranty compare chat insurance delivery price history guide"
_ASPECTS = "status type url id text enabled count tag abtest"


def ui_name(dice: Dice, separator: str) -> str:
    return dice.pick(_SUBJECTS.split()) + separator + dice.pick(_ASPECTS.split())


@cache
def widgets(platform: str, count: int) -> msgspec.Raw:
    dice, country = Dice(f"{platform} {count}"), REGISTRY.get(platform).country
    entries = []
    for place in range(count):
        text, name = remark(dice, country), ui_name(dice, "_")
        target = f"https://m.{host(platform)}/{ui_name(dice, '/')}?from=detail&pvareaid={dice.digits(6)}"
        entries.append(
            {
                "key": name,
                "position": place,
                "title": text[:12],
                "intro": text,
                "icon": f"https://static.{host(platform)}/app/detail/icon_{name}_{dice.hexadecimal(8)}.png",
                "link": f"app://{host(platform)}/web?url={quote(target, safe='')}",
                "style": {"font_color": f"#{dice.hexadecimal(6)}", "bg_color": "#FFFFFF", "is_bold": False},
            }
        )
    return msgspec.Raw(msgspec.json.encode(entries))


@cache
def switches(platform: str, count: int) -> dict[str, int | str | None]:
    dice = Dice(platform)
    return {ui_name(dice, "_"): dice.favourite((0, "", 1, None)) for _ in range(count)}
