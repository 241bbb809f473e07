"""Parsers for input that nobody vouches for. Each reads it, or refuses it, within 10 s and 500 MB."""


class PastLimit(Exception):
    """The input is too large or too intricate to parse. The message names the limit."""
