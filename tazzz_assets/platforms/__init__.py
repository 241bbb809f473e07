"""A folder for each platform, the interface that they implement, and the registry that lists them."""
