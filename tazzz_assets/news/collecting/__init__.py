"""Collecting: the sources, and the crawlers that queue their new posts."""
