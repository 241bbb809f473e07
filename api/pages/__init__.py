"""The HTML pages, each with its template, style and script."""
