"""Exchange rates, tariffs, and what a car costs in rubles at its seller and in Russia."""
