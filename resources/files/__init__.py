"""Files: the home's private files, the free-disk guard, and reading users' text and tables."""
