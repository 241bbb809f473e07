"""A visitor's own data: favorites, history and listings."""
