import re

from tests.fixtures.operator import login_to
from tests.fixtures.visitors import ANNA, VESTA


def beyond_bounds(schema):
    """Yields a value that breaks each bound of a parameter's schema."""
    if "items" in schema:
        yield from beyond_bounds(schema["items"])
    if "minimum" in schema:
        yield schema["minimum"] - 1
    if "maximum" in schema:
        yield schema["maximum"] + 1
    if "maxLength" in schema:
        yield "a" * (schema["maxLength"] + 1)
    if "maxItems" in schema:
        yield ",".join(map(str, range(schema["maxItems"] + 1)))
    if "pattern" in schema or "enum" in schema:
        yield "?"


def test_every_documented_bound_is_checked(api, site):
    """Litestar drops a bound that is written as msgspec's `Meta`, while OpenAPI would still show it."""
    required = {"/dev/cars": {"ids": 1}, "/dev/lookup": {"url": "https://www.avito.ru/kia_77"}}
    checked = 0
    for path, operations in api.get("/schema/openapi.json").json()["paths"].items():
        headers = login_to(api) if path == "/crawlers" else ANNA | site.key
        for parameter in operations.get("get", {}).get("parameters", ()):
            name = parameter["name"]
            if parameter["in"] == "query" and name != "last_event_id":  # That one needs a search.
                for value in beyond_bounds(parameter["schema"]):
                    given = required.get(path, {}) | {name: value}
                    reply = api.get(re.sub("{.*}", "1", path), params=given, headers=headers)
                    assert (reply.status_code, reply.json().get("parameter")) == (400, name), reply.url
                    checked += 1
    assert checked > 100


def test_an_error_names_its_field_in_a_users_words(api):
    sent = {
        "year_min: expected an integer": api.get("/cars?year_min=x"),
        "q: expected at most 200 characters": api.get("/cars", params={"q": "a" * 201}),
        "country: expected a country's code of two letters": api.get("/filters?country=Korea"),
        "direction: expected one direction's name, such as tech": api.get("/news?direction=1"),
        "id: expected an integer": api.get("/cars/x"),
        "has_photos: expected true or false": api.post("/searches", json={"has_photos": 1}),
        "year: expected an integer": api.post("/me/listings", json=VESTA | {"year": "2021"}, headers=ANNA),
        "make: is required": api.post("/me/listings", json={}, headers=ANNA),
    }
    for detail, reply in sent.items():
        problem, name = reply.json(), detail.partition(":")[0]
        assert (problem["status"], problem["detail"], problem["parameter"]) == (400, detail, name)
