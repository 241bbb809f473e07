"""Calling the platforms: their state, rates and proxies, and fetching pages and details."""
