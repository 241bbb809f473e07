"""Reading stored cards, and adding the overlays that depend on the request."""
