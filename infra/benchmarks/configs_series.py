"""Series for the diet's benchmark: the operator's files, or made-up ones of the same shape and size."""

import random
from pathlib import Path
from typing import Any, TypeAlias

import msgspec

from infra.benchmarks.workload import SEED
from resources.errors import UsageError

SERIES, CARS_PER_SERIES, SHARED_LINES, OWN_LINES = 12, 8, 420, 12
MIN_SERIES = 3
_LINK = "https://p3-sign.example/img/{}~noop.image?x-expires=1775051548&x-signature=none&psm=wiki"

Series: TypeAlias = dict[str, Any]


def read_series(folder: Path) -> list[Series]:
    found = []
    for path in sorted(folder.rglob("*.json")):
        try:
            document = msgspec.json.decode(path.read_bytes())
        except (OSError, msgspec.DecodeError) as error:
            raise UsageError(f"Cannot read {path}: {error}.") from error
        if isinstance(document, dict) and document.get("car_info") and document.get("properties"):
            found.append(document)
    if len(found) < MIN_SERIES:
        raise UsageError(
            f"{folder} must hold at least {MIN_SERIES} JSON files with `car_info` and `properties`."
        )
    return found


def generate_series() -> list[Series]:
    dice = random.Random(SEED)
    shared = [_line(dice, number) for number in range(SHARED_LINES)]
    found = []
    for number in range(SERIES):
        lines = [line for line in shared if dice.random() < 0.9]
        lines += [_line(dice, SHARED_LINES + number * OWN_LINES + each) for each in range(OWN_LINES)]
        cells = {line["key"]: _cell(dice, line) for line in lines if line["type"]}
        names = {"brand_name": _words(dice, 2), "series_name": _words(dice, 3), "car_year": "2026"}
        cars = [
            names
            | {
                "car_name": _words(dice, 6),
                "official_price": f"{dice.uniform(8, 60):.2f}万",
                "info": cells | {line["key"]: _cell(dice, line) for line in dice.sample(lines, 40)},
            }
            for _ in range(CARS_PER_SERIES)
        ]
        found.append({"properties": lines, "car_info": cars})
    return found


def _words(dice: random.Random, length: int) -> str:
    return "".join(chr(0x4E00 + int(dice.random() ** 3 * 1500)) for _ in range(length))


def _line(dice: random.Random, number: int) -> dict[str, Any]:
    wiki = {
        "open_url": f"app://wiki?tid={dice.getrandbits(62)}&web_url=https%3A%2F%2Fwiki.example%2Fcontent.html",
        "abstract": _words(dice, dice.randrange(30, 160)),
        "cover_url": _LINK.format(dice.randbytes(16).hex()),
        "video_cover_url": _LINK.format(dice.randbytes(16).hex()) if dice.random() < 0.5 else "",
    }
    return {
        **dict.fromkeys(("context", "configure_file_url", "title_flag", "type_text"), ""),
        "text": _words(dice, dice.randrange(3, 9)),
        "key": f"line_{dice.randbytes(4).hex()}",
        "type": int(number % 20 != 0),
        "sub_list": None,
        "wiki_info": wiki if dice.random() < 0.55 else None,
    }


def _cell(dice: random.Random, line: dict[str, Any]) -> dict[str, Any]:
    icon = dice.choice((0, 1, 1, 2, 3, 3))
    return {
        "value": (dice.choice((str(dice.randrange(5000)), line["text"][:3])), "标配", "选配", "")[icon],
        "icon_type": icon,
        "icon_url": f"https://p3-icons.example/img/{str(icon) * 32}~default:0:0.image" if icon else "",
        "config_price": f"{dice.randrange(1, 90) * 100}元" if icon == 2 else "",
        "light_config": None,
        "wiki_info": None,
    }
