"""Finding cars: the filters, the column index, counts, and a visitor's words."""
