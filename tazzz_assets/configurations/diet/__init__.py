"""Work on the whole table of sheets: inventory, lz4, the diet, and the ways back."""
