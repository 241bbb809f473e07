"""What visitors and developers do with cars: their own data, the log of changes, and the market's feeds."""
