"""Parsing spec sheets: pure functions from the two sites' JSON to the served sheet and its figures."""
