"""The banners, hints and links that a platform sends with every car. They never vary, so they are cached."""

from functools import cache
from urllib.parse import quote

import msgspec

from infra.demo.generator.drafts import host
from infra.demo.generator.markets import remark
from infra.demo.generator.randomness import CarRandom
from tazzz_assets.platforms.registry import REGISTRY

_SUBJECTS = "loan report dealer video live offer warranty compare chat insurance delivery price history guide"
_ASPECTS = "status type url id text enabled count tag abtest"


def ui_name(rng: CarRandom, separator: str) -> str:
    return rng.pick(_SUBJECTS.split()) + separator + rng.pick(_ASPECTS.split())


@cache
def widgets(platform: str, count: int) -> msgspec.Raw:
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
