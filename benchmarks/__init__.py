"""Measurements of speed and memory. Run each from the repository's root: `python -m benchmarks.NAME --help`."""
