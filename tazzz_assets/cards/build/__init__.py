"""The card builder and the parts of a card. It is a pure function of a car's row."""
