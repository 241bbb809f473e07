"""The environment variables that the product knows, and the warning about any other `TAZZZ_` name."""

import os
from contextlib import suppress
from difflib import get_close_matches

from pydantic_settings import DotEnvSettingsSource

from resources.settings import Settings
from resources.settings.platforms import platform_variables
from tazzz_assets.platforms.registry import REGISTRY

PREFIX = "TAZZZ_"
PLATFORM_PLACEHOLDER = "<PLATFORM>"
# `up` sets these for its children, beside ordinary settings.
_CHILD_OF = "TAZZZ_CHILD_OF"
_INTERNAL_NAMES = {_CHILD_OF, "TAZZZ_CHILD_NAME", "TAZZZ_DAGSTER_STORAGE_URL"}
# The least similarity, from 0 to 1, at which a known name is suggested.
_NEAR = 0.8


def known_names() -> set[str]:
    """Returns the names of the settings, each platform's included, and those that the product sets itself."""
    of_platforms = {
        template.replace(PLATFORM_PLACEHOLDER, code.upper())
        for template in platform_variables()
        for code in REGISTRY.codes
    }
    return Settings.variable_names() | of_platforms | _INTERNAL_NAMES


def unknown_name_warnings() -> list[str]:
    """Returns a sentence for each unknown `TAZZZ_` name in the environment or `.env`.

    A child of `up` gets none, since `up` has shown them.
    """
    if _CHILD_OF in os.environ:
        return []
    given = {name for name, value in os.environ.items() if value}
    with suppress(OSError, UnicodeError):  # Loading the settings reports these.
        given.update(DotEnvSettingsSource(Settings).env_vars)
    known = known_names()
    unknown = {name for name in map(str.upper, given) if name.startswith(PREFIX)} - known
    return [f"{name} is not a setting, and is ignored.{_suggestion(name, known)}" for name in sorted(unknown)]


def _suggestion(name: str, known: set[str]) -> str:
    # The prefix would make any two names look alike. Of CARD_PROJECTION's two spellings, the bare one wins.
    by_stem = {each.removeprefix(PREFIX): each for each in sorted(known, key=len, reverse=True)}
    nearest = get_close_matches(name.removeprefix(PREFIX), by_stem, n=1, cutoff=_NEAR)
    return f" Did you mean {by_stem[nearest[0]]}?" if nearest else ""
