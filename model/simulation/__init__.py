"""Simulated temporal graphs, for the demo, tests and benchmarks."""
