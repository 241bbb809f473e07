"""An adapter's request as a real one: the operator's address, headers, credentials and query."""

from base64 import b64encode
from dataclasses import dataclass, field
from urllib.parse import quote

import httpx

from resources.http import host_of, parse_url
from resources.http.robots import ROBOTS_PATH, robots_url
from resources.settings import Settings
from resources.settings.platforms import PlatformAccess
from tazzz_assets.listings.errors import Refusal
from tazzz_assets.platforms.fetching import PlatformRequest
from tazzz_assets.platforms.registry import REGISTRY
from tazzz_assets.search.platforms.state import PlatformState, protocol_of


@dataclass(frozen=True)
class Addressed:
    url: httpx.URL = field(repr=False)
    headers: dict[str, str] = field(repr=False)
    domain: str | None  # Where redirects may lead besides the request's own host.

    def require_within(self, hop: httpx.URL) -> None:
        """A stand-in cannot send us to the real site, nor the real site to a stranger."""
        is_in_domain = self.domain and f".{hop.host}".endswith(f".{self.domain}")
        if host_of(hop) != host_of(self.url) and not is_in_domain:
            raise Refusal("it redirected to another site")


def address_request(state: PlatformState, settings: Settings, request: PlatformRequest) -> Addressed:
    access = (
        PlatformAccess(platform=state.platform) if state.is_stand_in else settings.access_to(state.platform)
    )
    own_base = state.address(settings)
    base = own_base or protocol_of(state.platform).base_urls[request.service]
    adverts = REGISTRY.get(state.platform).advert_urls
    url = parse_url(base + _with_query(request.path, access))
    if request.path == ROBOTS_PATH:  # It is at the host's root, whatever path the base has.
        url = robots_url(url)
    return Addressed(url, _headers(access), adverts.domain if adverts and not own_base else None)


def _with_query(path: str, access: PlatformAccess) -> str:
    """The operator's parameters replace the adapter's of the same name. A signature's escapes are kept."""
    if access.query is None:
        return path
    given = quote(access.query.get_secret_value().strip().strip("?&"), safe="%&=+/:,;@!$'()*").split("&")
    names = {pair.partition("=")[0] for pair in given}
    bare, _, query = path.partition("?")
    kept = [pair for pair in query.split("&") if pair and pair.partition("=")[0] not in names]
    return f"{bare}?{'&'.join(kept + given)}"


def _headers(access: PlatformAccess) -> dict[str, str]:
    if access.credentials is None:
        return dict(access.headers)
    secret = access.credentials.get_secret_value().strip()
    value = f"Basic {b64encode(secret.encode()).decode()}" if ":" in secret else f"Bearer {secret}"
    others = {name: text for name, text in access.headers if name.lower() != "authorization"}
    return others | {"Authorization": value}
