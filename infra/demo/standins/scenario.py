"""The JSON of the stand-ins' control API: what can be set on them, and what they report."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

ADVERTS_A_SEED = 100_000

AdvertState = Literal["active", "sold", "gone"]
Fault = Literal["403", "404", "429", "500", "502", "503", "challenge", "hang", "truncated"]
RequestKind = Literal["search", "detail", "report", "other"]


class Stock(Struct, frozen=True, forbid_unknown_fields=True):
    count: Annotated[int, Meta(ge=0, le=ADVERTS_A_SEED)] = 3_000
    seed: Annotated[int, Meta(ge=0, lt=10_000)] = 0  # Each seed has its own cars and ids.
    # The cars cycle through these amounts, in the platform's currency, in place of plausible prices.
    price_amounts: tuple[Annotated[int, Meta(gt=0)], ...] = ()


class Behaviour(Struct, frozen=True, forbid_unknown_fields=True):
    latency_seconds: Annotated[float, Meta(ge=0, le=3_600)] = 0
    fault: Fault | None = None
    fault_on: RequestKind | None = None  # None: on every request.
    fault_after: Annotated[int, Meta(ge=0)] = 0  # So many such requests are answered well first.
    fault_times: Annotated[int, Meta(ge=0)] | None = None  # None: until it is changed.
    fault_share: Annotated[float, Meta(ge=0, le=1)] = 1  # The failing requests are drawn by a fixed seed.
    retry_after_seconds: Annotated[int, Meta(ge=0)] = 60  # Sent with a 429.


class LoggedRequest(Struct):
    platform: str
    kind: RequestKind
    target: str  # The path below the prefix, with its query.
    advert_id: str | None
    received_at: float  # Unix seconds.
    answered_at: float | None = None  # None while it waits, and if the client left first.
    status: int | None = None


class SiteTraffic(Struct):
    """Counts of one platform's requests. Unlike the log, they cover every request."""

    counts: dict[RequestKind, int] = {}
    in_flight: int = 0
    most_in_flight: int = 0
