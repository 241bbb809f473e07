"""Making glossary entries of the tables and JSON that operators write. Nothing here opens a file."""
