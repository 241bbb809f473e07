"""Rows as an old site stored them: each trim downloaded apart, with a Russian copy of both columns."""

import random
import re
from base64 import b64encode
from typing import Any

import msgspec

from infra.benchmarks.configs_series import Series
from tazzz_assets.configurations.parsing.wording import russian_copy
from tazzz_assets.enrichment.glossary import Glossary, shipped_glossary

# What differs between two downloads of one sheet.
_VARYING = re.compile(rb"(?<=https://)p[0-9](?=-)|(?<=x-expires=)[0-9]+|(?<=x-signature=)[^\\\"]+")
_HOSTS = (b"p3", b"p9")


class _Template:
    """JSON text and its Russian copy, with holes for the links' hosts, deadlines and signatures."""

    def __init__(self, value: Any, glossary: Glossary) -> None:
        texts = [_as_sent(each) for each in (value, russian_copy(value, glossary, romanises=True))]
        self.holes = [_hole_kind(found) for found in _VARYING.finditer(texts[0])]
        self.forms = [_VARYING.sub(b"%b", text.replace(b"%", b"%%")) for text in texts]

    def fill(self, dice: random.Random, expires: bytes) -> tuple[bytes, bytes]:
        fillers = tuple(
            _HOSTS[dice.getrandbits(1)]
            if kind == "host"
            else expires
            if kind == "expires"
            else _signature(dice)
            for kind in self.holes
        )
        return self.forms[0] % fillers, self.forms[1] % fillers


class RowMaker:
    def __init__(self, series: list[Series]) -> None:
        glossary = shipped_glossary()
        self._trims = []
        for each in series:
            lines = _Template(each["properties"], glossary)
            for car in each["car_info"]:
                head = _Template({key: car[key] for key in car if key not in ("info", "car_id")}, glossary)
                cells = [_Template({key: cell}, glossary) for key, cell in car["info"].items()]
                self._trims.append((head, cells, lines))

    @property
    def trims(self) -> int:
        return len(self._trims)

    def texts(self, config_car_id: int) -> list[bytes]:
        """The same for the same id."""
        dice = random.Random(config_car_id)
        head, cells, lines = self._trims[config_car_id % len(self._trims)]
        expires = b"%d" % dice.randrange(1_750_000_000, 1_790_000_000)
        filled = [cell.fill(dice, expires) for cell in dice.sample(cells, len(cells))]
        configs = [
            b'%b,"car_id":"%d","info":{%b}}'
            % (start[:-1], config_car_id, b",".join([pair[copy][1:-1] for pair in filled]))
            for copy, start in enumerate(head.fill(dice, expires))
        ]
        properties = lines.fill(dice, expires)
        return [configs[0], properties[0], configs[1], properties[1]]


def _as_sent(value: Any) -> bytes:
    return msgspec.json.encode(value).replace(b"&", rb"\u0026")


def _hole_kind(found: re.Match[bytes]) -> str:
    before = found.string[max(0, found.start() - 8) : found.start()]
    return {b"https://": "host", b"expires=": "expires"}.get(before, "signature")


def _signature(dice: random.Random) -> bytes:
    return b64encode(dice.randbytes(20)).replace(b"+", b"%2B").replace(b"/", b"%2F").replace(b"=", b"%3D")
