"""The audience's side of the cars: visitors' own data, the log of changes, and the market's feeds."""
