"""The log of changes, and what follows it: the developer feed and alerts."""
