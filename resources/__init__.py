"""Settings, Postgres and shared mechanisms. Nothing here knows what a car is."""
