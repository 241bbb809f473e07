"""Generated cars for the demo, tests and benchmarks."""
