"""The log of changes, and its readers: the developer feed and visitors' alerts."""
