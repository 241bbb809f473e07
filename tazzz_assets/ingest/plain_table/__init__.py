"""The plain listing table: cars as people keep them in a spreadsheet. Files are not opened here."""
