"""The routes under `/_control`, which `client.StandIns` calls."""

from collections.abc import Mapping
from typing import TypeVar

from msgspec.json import decode

from infra.demo.standins.scenario import AdvertState, Behaviour, Stock
from infra.demo.standins.sites import NOT_FOUND, Response, json_response
from infra.demo.standins.state import State

Named = TypeVar("Named")


def control(state: State, method: str, path: str, body: bytes) -> Response:
    """No change is a POST, which any web page could send to loopback."""
    answer: object = None
    match method, *path.strip("/").split("/"):
        case "GET", "requests":
            answer = list(state.log)
        case "DELETE", "requests":
            state.forget_requests()
        case "PUT", "reset":
            state.reset()
        case "PUT", "robots":
            state.robots_txt = decode(body, type=str)
        case "GET", name, "traffic":
            answer = _named(state.mounts, name).traffic
        case "PUT", name, "behaviour":
            _named(state.mounts, name).behave(decode(body, type=Behaviour))
        case "PUT", name, "stock":
            state.restock(_named(state.catalogues, name).platform, decode(body, type=Stock))
        case "GET", name, "adverts":
            answer = _named(state.catalogues, name).advert_ids()
        case "PATCH", name, "adverts":
            answer = _named(state.catalogues, name).add(decode(body, type=int))
        case "PUT", name, "adverts", advert:
            _named(state.catalogues, name).set_state(int(advert), decode(body, type=AdvertState))
        case _:
            return NOT_FOUND
    return json_response(answer)


def _named(choices: Mapping[str, Named], name: str) -> Named:
    if name not in choices:
        raise ValueError(f"unknown name {name!r}; use one of {', '.join(choices)}")
    return choices[name]
