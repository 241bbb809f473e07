"""What a spec sheet says: pure functions from the two sites' JSON to the served sheet and its figures."""
