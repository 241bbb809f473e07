"""The one save function, and the import of files."""
