"""Replaced by `vehicles`."""


def ratings_of(make: str, model: str) -> tuple[()]:  # FORWARD
    return ()
