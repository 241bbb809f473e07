"""The car card: building, storing, reading and verifying it."""
