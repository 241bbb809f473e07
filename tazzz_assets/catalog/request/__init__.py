"""Reads a visitor's `q` as filters and words. `reading.read_request` is the way in, and needs no index."""
