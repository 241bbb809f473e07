"""The card builder, and the storing, reading and rebuilding of what it makes."""
