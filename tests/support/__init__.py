"""What the tests and the benchmarks share: real processes, and events to give them."""
