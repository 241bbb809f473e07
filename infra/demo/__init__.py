"""Made-up data for the demo, tests and benchmarks: the generator of cars, and stand-ins for outside sites."""
