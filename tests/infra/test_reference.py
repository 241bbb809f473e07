"""`docs/reference.md` is generated from the settings and the commands. After changing one, write it again:

WRITE_REFERENCE=1 ./run test tests/infra/test_reference.py
"""

import inspect
import os
import re
from functools import reduce
from operator import getitem

from infra.cli.main import COMMANDS, build_app
from infra.variables import platform_variables
from resources.settings import Settings, variable_name
from resources.settings.platforms import PlatformSettings
from tests.test_docs import ROOT

PAGE = ROOT / "docs/reference.md"
HEADER = """# Reference

Every [command](#commands) and [setting](#settings). This page is generated from the code by \
`WRITE_REFERENCE=1 ./run test tests/infra/test_reference.py`.
"""
ABOUT_COMMANDS = """## Commands

`tazzz COMMAND --help` explains each option; defaults are shown here. `[FILTERS]` are those of `GET /cars`, \
as in `--make=Kia --year-min=2020`. `--yes` answers a command's question. \
Every command takes `--json`, and then prints one JSON document on stdout. \
The exit status is 0 when done, 1 if something was rejected or found at fault, and 2 for wrong usage.
"""
ABOUT_SETTINGS = """## Settings

Settings come from the environment, or else from `.env` in the working directory. An empty value counts as \
unset. An unknown `TAZZZ_` name gets a warning. \
`<PLATFORM>` is a platform's code, as in `ENCAR` or `MOBILE_DE`.
"""


def table(headings, rows):
    cells = [headings, ["---"] * len(headings), *rows]
    return "".join(" | ".join(map(as_cell, row)).rstrip() + "\n" for row in cells)


def as_cell(text):
    return " ".join(text.split()).replace("|", r"\|")


def first_sentence(text):
    return re.split(r"(?<=\.)\s+(?=[A-Z`])|\n\n", inspect.cleandoc(text))[0]


def settings_by_topic():
    """Returns the fields by their variables' names, under the docstring of the module that defines them."""
    topics = {}
    for part in Settings.__mro__:
        own = [name for name in inspect.get_annotations(part) if name in Settings.model_fields]
        fields = {variable_name(name): Settings.model_fields[name] for name in own}
        fields |= platform_variables() if part is PlatformSettings else {}
        if shown := {name: field for name, field in fields.items() if not field.exclude}:
            topics.setdefault(first_sentence(inspect.getmodule(part).__doc__), {}).update(shown)
    return topics


def default_of(field):
    """Returns a default as it would be typed. One that is computed may differ by machine, and is left out."""
    default = None if field.default_factory or field.is_required() else field.default
    if isinstance(default, bool):
        return "on" if default else "off"
    return "" if default in (None, "", ()) else str(default)


def settings_section():
    parts = [ABOUT_SETTINGS]
    for topic, fields in settings_by_topic().items():
        rows = [[f"`{name}`", default_of(field), field.description or ""] for name, field in fields.items()]
        parts += [f"### {topic.rstrip('.')}\n", table(["Name", "Default", "Meaning"], rows)]
    return "\n".join(parts)


def commands():
    """Returns each command's help and arguments by its words."""
    app = build_app()
    found = {words: reduce(getitem, words.split(), app) for words in COMMANDS}
    return {
        words: (
            each.help,
            [one for one in each.assemble_argument_collection(parse_docstring=True) if one.show],
        )
        for words, each in found.items()
    }


def is_filter(argument):
    return any(group.name == "Filters" for group in argument.parameter.group)


def label_of(argument):
    kind = argument.field_info.kind
    if kind is not inspect.Parameter.KEYWORD_ONLY:
        name = argument.name.removeprefix("--").upper()
        return name + "…" if kind is inspect.Parameter.VAR_POSITIONAL else name
    if argument.is_flag():
        return argument.name
    default = argument.field_info.default
    has_default = not argument.required and type(default) in (int, float, str)
    return f"{argument.name}={default if has_default else '|'.join(argument.get_choices() or '…')}"


def usage_of(words, arguments):
    labels = [
        "[FILTERS]" if is_filter(each) else label_of(each) if each.required else f"[{label_of(each)}]"
        for each in arguments
        if each.name != "--json"
    ]
    return f"`{' '.join([words, *dict.fromkeys(labels)])}`"


def commands_section():
    rows = [[usage_of(words, each), first_sentence(text)] for words, (text, each) in commands().items()]
    return "\n".join([ABOUT_COMMANDS, table(["Command", "What it does"], rows)])


def test_the_reference_page_is_current():
    page = "\n".join([HEADER, commands_section(), settings_section()])
    if os.environ.get("WRITE_REFERENCE"):
        PAGE.write_text(page, encoding="utf-8")
    assert PAGE.read_text(encoding="utf-8") == page, __doc__


def test_every_setting_has_a_description():
    fields = {name: field for each in settings_by_topic().values() for name, field in each.items()}
    assert [name for name, field in fields.items() if not field.description] == []


def test_every_command_and_option_has_help():
    missing = []
    for words, (help_text, arguments) in commands().items():
        options = [each for each in arguments if label_of(each).startswith("--")]
        missing += [words] if not help_text else []
        missing += [f"{words} {each.name}" for each in options if not each.parameter.help]
    assert missing == []
