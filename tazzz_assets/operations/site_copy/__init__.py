"""Copying an existing site's cars and spec sheets."""
