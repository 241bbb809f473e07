"""What saving adds to a car: Latin names, Russian terms, a body class."""
