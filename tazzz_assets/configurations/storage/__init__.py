"""How sheets lie in the database. What a sheet means is not known here, and whole-table work is in `diet`."""
