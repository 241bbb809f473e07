"""Calling the platforms: their availability, rates and proxies, and fetching pages and details."""
