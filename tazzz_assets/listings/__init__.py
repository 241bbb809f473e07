"""The car model, its storage and its validation."""
