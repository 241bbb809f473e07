"""Tools for the server itself: its disk, its capacity, its other tenants."""
