"""The photo mirror: copies of the platforms' photos, which the API serves in their place."""
