"""Importing an operator's translations: the forms of their files, and the checks of each row."""
