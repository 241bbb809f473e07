"""Live search across the platforms."""
