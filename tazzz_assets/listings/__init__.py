"""The car model, and the adapters that read each platform's formats into it."""
