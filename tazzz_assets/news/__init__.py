"""The news crawler."""
