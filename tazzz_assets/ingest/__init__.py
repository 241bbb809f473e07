"""The one save function, and the imports of listings, rates, delivery prices and translations."""
