"""The rules that every parameter follows, in a query, a body or a command, and the wording of its errors.

msgspec converts types and checks bounds. This module adds what a form or a URL needs before that: blank
values, lists with commas, and refusing unknown or repeated names.
"""

import re
from collections.abc import Mapping
from typing import Any, TypeAlias

import msgspec

JsonSchema: TypeAlias = dict[str, Any]

_MAX_QUOTED_CHARS = 50
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_TYPE_WORDS = {
    "integer": "an integer",
    "number": "a number",
    "boolean": "true or false",
    "string": "text",
    "array": "a list",
    "object": "an object",
}
# The parts of msgspec's messages, which are all that it tells of an error.
_PATH = re.compile(r" - at `\$[^`]*?(\w*)(?:\[\d+\])?`$")
_FIELD = re.compile(r"Object (contains unknown|missing required) field `(.*)`", re.DOTALL)
_BOUND = re.compile(r"Expected `(\w+)` (of length )?([<>]=? \S+)")


class BadParameter(ValueError):
    def __init__(self, name: str, cause: str) -> None:
        super().__init__(f"{name}: {cause}")
        self.name, self.cause = name, cause


def json_schema(annotation: Any) -> JsonSchema:
    """Returns the JSON Schema of a type, with its references inlined."""
    (root,), definitions = msgspec.json.schema_components([annotation], ref_template="{name}")

    def inlined(part: Any) -> Any:
        if isinstance(part, dict):
            whole = definitions[part["$ref"]] | part if "$ref" in part else part
            return {key: inlined(each) for key, each in whole.items() if key != "$ref"}
        return list(map(inlined, part)) if isinstance(part, list) else part

    schema: JsonSchema = inlined(root)
    return schema


def parameter_schema(schema: JsonSchema) -> JsonSchema:
    """Narrows a union's schema to its first type, since a parameter is absent and never null."""
    first: JsonSchema = next((each for each in schema.get("anyOf", ()) if each.get("type") != "null"), {})
    narrowed: JsonSchema = {"type": "string"} | schema | first
    if "items" in narrowed:
        narrowed["items"] = parameter_schema(narrowed["items"])
    # The title of a pattern says it in words. Any other is the name of a class.
    dropped = ("anyOf",) if "pattern" in narrowed else ("anyOf", "title")
    return {key: each for key, each in narrowed.items() if key not in dropped}


def field_schemas(struct: type[msgspec.Struct]) -> dict[str, JsonSchema]:
    return {name: parameter_schema(each) for name, each in json_schema(struct)["properties"].items()}


def clean_parameters(given: Mapping[str, object], schemas: Mapping[str, JsonSchema]) -> dict[str, Any]:
    """Returns the values that are not blank: a list for each parameter that takes several, else one value."""
    cleaned = {}
    for name, values in given.items():
        if (schema := schemas.get(name)) is None:
            raise _unknown(name, schemas)
        takes_several = "items" in schema
        distinct: list[object] = []
        for value in values if isinstance(values, (list, tuple)) else (values,):
            for part in value.split(",") if takes_several and isinstance(value, str) else (value,):
                part = part.strip() if isinstance(part, str) else part
                if part is not None and part != "":
                    _check_value(name, part, schema.get("items", schema))
                    distinct.append(part)
        # A list that is too long stays so, to be refused as OpenAPI says.
        if 1 < len(distinct) <= schema.get("maxItems", len(distinct)):
            distinct = list(dict.fromkeys(distinct))
            if len(distinct) > 1 and not takes_several:
                raise BadParameter(name, "is given more than once")
        if distinct:
            cleaned[name] = distinct if takes_several else distinct[0]
    return cleaned


def explain_error(message: str, schemas: Mapping[str, JsonSchema], name: str = "") -> BadParameter | None:
    """Rewords a validation error of msgspec. Returns None if it is about no single field."""
    if path := _PATH.search(message):
        message, name = message[: path.start()], path[1]
    if field := _FIELD.fullmatch(message):
        return _unknown(field[2], schemas) if "unknown" in field[1] else BadParameter(field[2], "is required")
    return BadParameter(name, _cause(message, schemas.get(name, {}))) if name else None


def _check_value(name: str, value: object, schema: JsonSchema) -> None:
    if isinstance(value, (dict, list, tuple)):
        raise BadParameter(name, "expected text, a number, true or false")
    if isinstance(value, str) and (found := _UNSTORABLE.search(value)):
        raise BadParameter(name, "holds a NUL character" if found[0] == "\0" else "is not UTF-8 text")
    if "enum" in schema and value not in schema["enum"]:
        raise BadParameter(name, f"{_quoted(value)} is not one of {', '.join(schema['enum'])}")
    # msgspec would also take 0 and 1 for a flag, and "null" for an absent number.
    if schema["type"] == "boolean" and str(value).lower() not in ("true", "false"):
        raise BadParameter(name, f"{_quoted(value)} is not true or false")
    if schema["type"] == "integer" and isinstance(value, str) and value.lower() == "null":
        raise BadParameter(name, "expected an integer")


def _cause(message: str, schema: JsonSchema) -> str:
    item = schema.get("items", schema)
    if bound := _BOUND.fullmatch(message):
        kind, is_length, limit = bound.groups()
        if is_length:
            limit = limit.replace("<=", "at most").replace(">=", "at least")
            return f"expected {limit} {'characters' if kind == 'str' else 'values'}"
        return f"expected {'an integer' if kind == 'int' else 'a number'} {limit}"
    if message.startswith("Invalid enum value ") and "enum" in item:
        value = message.removeprefix("Invalid enum value ")[: _MAX_QUOTED_CHARS + 2]
        return f"{value} is not one of {', '.join(item['enum'])}"
    if "matching regex" in message and item.get("type", "string") == "string":
        return f"expected {item.get('title') or 'text that matches ' + message.partition(' regex ')[2]}"
    if not message.startswith("Expected") or not schema:
        return message[0].lower() + message[1:]
    expected = _TYPE_WORDS[item["type"]]
    return f"expected {expected}" if item is schema else f"expected a list in which each value is {expected}"


def _unknown(name: str, schemas: Mapping[str, JsonSchema]) -> BadParameter:
    return BadParameter(name[:_MAX_QUOTED_CHARS], f"no such parameter; use {', '.join(schemas)}")


def _quoted(value: object) -> str:
    return repr(value[:_MAX_QUOTED_CHARS] if isinstance(value, str) else value)
