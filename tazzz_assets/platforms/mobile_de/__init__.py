"""mobile.de: its adapter, its protocol and the parsing of its records."""
