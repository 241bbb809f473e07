"""One bounded cache for the translators, which see the same few thousand strings again and again."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar, TypeVarTuple

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")

MAX_ENTRIES = 20_000
MAX_TEXT_CHARS = 300  # Longer text is no term, and would let a bad file fill the memory.


def remembered(function: Callable[[*Arguments], Result]) -> Callable[[*Arguments], Result]:
    """Unlike `lru_cache`, this bounds the size of an entry as well as their number."""
    results: dict[tuple[*Arguments], Result] = {}

    @wraps(function)
    def lookup(*arguments: *Arguments) -> Result:
        try:
            return results[arguments]
        except KeyError:
            pass
        result = function(*arguments)
        if all(len(text) <= MAX_TEXT_CHARS for text in arguments if isinstance(text, str)):
            if len(results) >= MAX_ENTRIES:
                results.clear()
            results[arguments] = result
        return result

    return lookup
