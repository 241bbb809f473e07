"""The table of docs/performance.md: its parts, which share one database of production's size."""
