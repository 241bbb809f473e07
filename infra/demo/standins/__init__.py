"""Stand-ins for the platforms: one server on loopback, which speaks their protocols about generated cars."""
