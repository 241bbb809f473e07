"""Importing listing files: reading them into a staging table, saving their cars, retiring the absent."""
