"""The platforms' addresses, credentials and rates, and the proxy pool."""

import json
import re
from collections.abc import Mapping
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, Field, HttpUrl, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, InitSettingsSource, NoDecode, PydanticBaseSettingsSource

from resources.errors import UsageError
from resources.settings.part import SettingsPart

MIN_RATE, MAX_RATE = 0.01, 100_000
Rate = Annotated[float, Field(ge=MIN_RATE, le=MAX_RATE)]
_VARIABLE = re.compile(r"tazzz_((\w+?)_(base_url|headers|query|credentials|requests_per_second))")
_HEADER = re.compile(r"[\w!#$%&'*+.^`|~-]+\n[^\x00-\x1f\x7f]*", re.ASCII)


def _is_server(address: str) -> bool:
    try:
        parts = urlsplit(address)
        return HttpUrl(address).port != 0 and bool(parts.hostname) and not re.search(r"[\s?#\\]", address)
    except ValueError:
        return False


def check_base_url(address: str) -> str:
    address = address.strip().rstrip("/")
    if not _is_server(address) or "@" in urlsplit(address).netloc:
        raise ValueError("expected an http or https address without a password or a query")
    return address


class PlatformAccess(BaseModel, frozen=True):
    """`TAZZZ_<PLATFORM>_<FIELD>`, such as TAZZZ_ENCAR_BASE_URL."""

    platform: str
    base_url: Annotated[str, AfterValidator(check_base_url)] | None = Field(default=None, repr=False)
    headers: tuple[tuple[str, str], ...] = Field(default=(), repr=False)  # Given as a JSON object.
    query: SecretStr | None = None  # name=value&…, added to every request.
    credentials: SecretStr | None = None  # user:password, or a bearer token.
    requests_per_second: Rate | None = None

    @field_validator("headers", mode="before")
    @classmethod
    def _read_headers(cls, given: Any) -> list[tuple[str, str]]:
        try:
            headers = dict(json.loads(given) if isinstance(given, str) else given)
            if all(_HEADER.fullmatch("\n".join(each)) for each in headers.items()):
                return [(name, value.strip()) for name, value in headers.items()]
        except (ValueError, TypeError):
            pass
        raise ValueError('expected a JSON object of headers, such as {"Referer": "https://example.com/"}')


class PlatformSettings(SettingsPart):
    platform_access: tuple[PlatformAccess, ...] = ()
    platform_requests_per_second: Rate = 5
    platform_timeout_seconds: float = Field(default=20, gt=0, le=300)
    platform_reply_max_mb: int = Field(default=10, ge=1, le=100)
    # How long a refusal that names no time suspends a platform. 0: until `platforms resume`.
    platform_cool_down_minutes: float = Field(default=30, ge=0, le=525_600)

    proxies: Annotated[tuple[SecretStr, ...], NoDecode] = ()
    proxy_max_concurrent: int = Field(default=4, ge=1, le=256)
    proxy_check_url: HttpUrl | None = Field(default=None, repr=False)

    def access_to(self, platform: str) -> PlatformAccess:
        given = (each for each in self.platform_access if each.platform == platform)
        return next(given, None) or PlatformAccess(platform=platform)

    @field_validator("proxies", mode="before")
    @classmethod
    def _split_proxies(cls, given: str | tuple[str | SecretStr, ...]) -> list[str]:
        parts = given.replace(",", " ").split() if isinstance(given, str) else given
        addresses = [
            (each if isinstance(each, str) else each.get_secret_value()).rstrip("/") for each in parts
        ]
        addresses = [each if "://" in each else f"http://{each}" for each in addresses]
        for number, address in enumerate(addresses, 1):
            if not _is_server(address) or urlsplit(address).path:
                raise ValueError(
                    f"proxy {number} must look like http://user:password@host:port, with any of "
                    "/ ? # , or a space in the password percent-encoded; SOCKS is not supported"
                )
        return list(dict.fromkeys(addresses))

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        """The platforms' codes are not known here, so their variables are found by their endings."""
        variables = {**getattr(dotenv_settings, "env_vars", {}), **getattr(env_settings, "env_vars", {})}
        found = InitSettingsSource(settings_cls, {"platform_access": _access_in(variables, settings_cls)})
        usual = super().settings_customise_sources(
            settings_cls, init_settings, env_settings, dotenv_settings, file_secret_settings
        )
        return (*usual, found)


def _access_in(variables: Mapping[str, str | None], settings_cls: type[BaseSettings]) -> list[PlatformAccess]:
    by_platform: dict[str, dict[str, str]] = {}
    for name, value in variables.items():
        if value and (match := _VARIABLE.fullmatch(name)) and match[1] not in settings_cls.model_fields:
            by_platform.setdefault(match[2], {"platform": match[2]})[match[3]] = value
    found = []
    for platform, fields in by_platform.items():
        try:
            found.append(PlatformAccess.model_validate(fields))
        except ValidationError as error:
            fault = error.errors()[0]
            raise UsageError(f"TAZZZ_{platform}_{fault['loc'][0]}".upper() + f": {fault['msg']}") from None
    return found
