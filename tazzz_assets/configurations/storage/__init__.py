"""How sheets are stored in the database. Their meaning is in `parsing`, and whole-table work in `diet`."""
