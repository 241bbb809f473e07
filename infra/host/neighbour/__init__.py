"""Other tenants of the server: finding them, and moving a compose project to another host."""
