"""One adapter per platform, and the registry that lists them."""
