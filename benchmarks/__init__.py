"""Benchmarks of the real service, as `python -m benchmarks` runs them."""
